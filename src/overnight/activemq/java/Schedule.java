import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.activemq.ScheduledMessage;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.scheduler.JobScheduler;
import org.apache.activemq.command.Message;
import org.apache.activemq.openwire.OpenWireFormat;
import org.apache.activemq.store.kahadb.scheduler.JobSchedulerStoreImpl;
import org.apache.activemq.util.ByteSequence;

/** Scheduled messages, which a broker keeps in a store of their own. */
final class Schedule {
    private static final List<String> TIMING = List.of(
            ScheduledMessage.AMQ_SCHEDULED_DELAY, ScheduledMessage.AMQ_SCHEDULED_PERIOD,
            ScheduledMessage.AMQ_SCHEDULED_REPEAT, ScheduledMessage.AMQ_SCHEDULED_CRON);

    private final JobSchedulerStoreImpl store = new JobSchedulerStoreImpl();
    private final Ids ids = new Ids();
    private final OpenWireFormat format;
    private final Pipe pipe;
    private final Target target;

    Schedule(File directory, BrokerService settings, Pipe pipe, Target target) throws IOException {
        OrphanStore.checkJournalFiles(directory);
        store.setDirectory(directory);
        store.setBrokerService(settings);
        store.setUseLock(false); // The KahaDB's lock stands for the whole store.
        store.setCheckForCorruptJournalFiles(true);
        store.setCleanupInterval(0);
        store.setCleanupOnStop(false);
        format = new OpenWireFormat(settings.getStoreOpenWireVersion());
        this.pipe = pipe;
        this.target = target;
    }

    /** Moves what is due, and tells what is not. */
    void drain() throws Exception {
        store.start();
        JobScheduler scheduler = store.getJobScheduler("JMS");
        long now = System.currentTimeMillis();
        if (!scheduler.getAllJobs(0, now).isEmpty()) {
            // ActiveMQ's own scheduler knows when repeats and cron entries come next. It forgets a
            // message only after its listener has returned.
            scheduler.addListener(this::move);
            scheduler.startDispatching();
            while (!scheduler.getAllJobs(0, now).isEmpty()) {
                Thread.sleep(200);
            }
            scheduler.stopDispatching();
        }
        int left = scheduler.getAllJobs().size();
        if (left > 0) {
            pipe.tell("scheduled", "count", left, "due", scheduler.getNextScheduleTime() / 1000.0);
        }
        store.stop();
    }

    private void move(String job, ByteSequence payload) {
        try {
            Message message = (Message) format.unmarshal(
                    new ByteSequence(payload.getData(), payload.getOffset(), payload.getLength()));
            makeDue(message, job);
            for (Map.Entry<Message, String> refusal : target.deliver(List.of(message)).entrySet()) {
                pipe.end("refused", "count", 1, "reason", refusal.getValue(),
                        "queue", message.getDestination().getPhysicalName());
            }
            pipe.tell("moved", "count", 1);
        } catch (Exception error) {
            pipe.end("unreadable", "reason", Pipe.cause(error));
        }
    }

    /** What a broker does to a scheduled message whose time has come. */
    private void makeDue(Message message, String job) throws IOException {
        Object repeat = message.getProperty(ScheduledMessage.AMQ_SCHEDULED_REPEAT);
        Object cron = message.getProperty(ScheduledMessage.AMQ_SCHEDULED_CRON);
        if ((repeat != null && !repeat.toString().equals("0"))
                || (cron != null && !cron.toString().isEmpty())) {
            message.setMessageId(ids.next());
        }
        for (String property : TIMING) {
            message.removeProperty(property);
        }
        message.setProperty(ScheduledMessage.AMQ_SCHEDULED_ID, job);
        long life = message.getExpiration() - message.getTimestamp();
        if (message.getTimestamp() > 0 && life > 0) {
            message.setTimestamp(System.currentTimeMillis());
            message.setExpiration(message.getTimestamp() + life);
        }
    }
}
