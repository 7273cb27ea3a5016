import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.SubscriptionInfo;
import org.apache.activemq.store.MessageRecoveryListener;
import org.apache.activemq.store.MessageStore;
import org.apache.activemq.store.TopicMessageStore;
import org.apache.activemq.util.LockFile;

/**
 * Moves every queue of one store to the target, and tells what is left. A message leaves the store
 * only after the target has stored it, so this process may be killed at any point.
 */
public final class Drain {
    // ActiveMQ counts at least 1 KB for a message, so a batch holds at most 256. Some brokers give
    // a queue only 1 MB, and hold a whole transaction in it.
    private static final int BATCH_BYTES = 256 << 10;

    private final Pipe pipe;
    private final Target target;
    private final File directory;
    private final LockFile lock;

    private Drain(Pipe pipe) {
        this.pipe = pipe;
        target = new Target(pipe);
        directory = pipe.directory("kahadb");
        lock = new LockFile(new File(directory, "lock"), false);
    }

    public static void main(String[] arguments) throws Exception {
        Pipe pipe = new Pipe();
        try {
            new Drain(pipe).run();
        } catch (Exception | OrphanStore.Damaged error) {
            pipe.end("unreadable", "reason", Pipe.cause(error));
        } catch (Error error) {
            pipe.end("failed", "reason", error);
        }
    }

    private void run() throws Exception {
        try {
            lock.lock();
        } catch (IOException error) {
            pipe.end("locked", "reason", Pipe.cause(error));
        }
        BrokerService settings = new BrokerService() {
            @Override
            public void handleIOException(IOException error) {
                pipe.end("unreadable", "reason", Pipe.cause(error));
            }
        };
        OrphanStore.checkJournalFiles(directory);
        OrphanStore store = new OrphanStore(directory, settings);
        store.start();

        // Only its manager can decide a prepared transaction. This also holds its messages back.
        List<Object> undecided = new ArrayList<>();
        store.createTransactionStore().recover((id, sent, received) -> undecided.add(id));
        if (!undecided.isEmpty()) {
            pipe.tell("undecided", "count", undecided.size());
        }
        moveQueues(store);
        tellBacklogs(store);
        for (String schedule : pipe.all("scheduler")) {
            new Schedule(new File(schedule), settings, pipe, target).drain();
        }
        store.stop();
        target.leave();
        // Python renames the store while this process still has its lock.
        pipe.tell("finished");
        pipe.awaitStop();
        Pipe.halt();
    }

    private void moveQueues(OrphanStore store) throws Exception {
        List<MessageStore> queues = store.queues();
        long total = 0;
        for (MessageStore queue : queues) {
            total += Math.max(0, queue.getMessageCount());
        }
        pipe.tell("opened", "count", total);
        for (MessageStore queue : queues) {
            move(queue, store);
        }
    }

    private void move(MessageStore queue, OrphanStore store) throws Exception {
        String reason = null;
        int refusals = 0;
        for (List<Message> batch; !(batch = nextBatch(queue)).isEmpty(); ) {
            if (pipe.stopping()) {
                Pipe.halt();
            }
            Map<Message, MessageId> storedAs = new IdentityHashMap<>();
            for (Message message : batch) {
                message.setDestination(queue.getDestination());
                storedAs.put(message, message.getMessageId());
            }
            Map<Message, String> refused = target.deliver(batch);
            if (!lock.keepAlive()) {
                pipe.end("locked", "reason", "its lock was lost");
            }
            List<MessageId> moved = new ArrayList<>();
            for (Message message : batch) {
                reason = refused.getOrDefault(message, reason);
                if (!refused.containsKey(message)) {
                    moved.add(storedAs.get(message));
                }
            }
            store.remove(queue, moved);
            refusals += refused.size();
            pipe.tell("moved", "count", moved.size());
        }
        String name = queue.getDestination().getPhysicalName();
        if (refusals > 0) {
            pipe.tell("refused", "count", refusals, "reason", reason, "queue", name);
        } else if (!queue.isEmpty()) {
            pipe.tell("held", "queue", name);
        }
    }

    private static List<Message> nextBatch(MessageStore queue) throws Exception {
        List<Message> batch = new ArrayList<>();
        queue.recoverNextMessages(Integer.MAX_VALUE, new MessageRecoveryListener() {
            private long bytes;

            @Override
            public boolean recoverMessage(Message message) {
                bytes += message.getSize();
                return batch.add(message);
            }

            @Override
            public boolean hasSpace() {
                return bytes < BATCH_BYTES;
            }

            @Override
            public boolean canRecoveryNextMessage() {
                return hasSpace();
            }

            @Override
            public boolean recoverMessageReference(MessageId id) {
                throw new IllegalStateException("KahaDB holds whole messages");
            }

            @Override
            public boolean isDuplicate(MessageId id) {
                return false;
            }
        });
        return batch;
    }

    private void tellBacklogs(OrphanStore store) throws Exception {
        for (ActiveMQDestination destination : store.getDestinations()) {
            if (!destination.isTopic()) {
                continue;
            }
            TopicMessageStore topic = store.createTopicMessageStore((ActiveMQTopic) destination);
            for (SubscriptionInfo each : topic.getAllSubscriptions()) {
                int count = topic.getMessageCount(each.getClientId(), each.getSubscriptionName());
                if (count > 0) {
                    pipe.tell("backlog", "count", count, "topic", destination.getPhysicalName(),
                            "client", each.getClientId(),
                            "subscription", each.getSubscriptionName());
                }
            }
        }
    }
}
