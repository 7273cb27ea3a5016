import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.TransactionId;

/** The live broker. Hands it messages, and waits for as long as it is away or full. */
public final class Target {
    private static final long RETRY_MILLIS = 1000;
    private static final long STALL_SECONDS = 5;

    private final Pipe pipe;
    private final Ids ids = new Ids();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private int attempts;
    private Link link;
    private String url;
    private volatile boolean batchStalled;

    Target(Pipe pipe) {
        this.pipe = pipe;
    }

    /** Tries the credentials once, so that a watching drainer reports a mistake at its start. */
    public static void main(String[] arguments) throws Exception {
        Pipe pipe = new Pipe();
        Target target = new Target(pipe);
        try {
            target.connect();
            target.leave();
            pipe.end("reached");
        } catch (Exception error) {
            pipe.end("waiting", "reason", target.trouble(error));
        }
    }

    /**
     * Returns once the broker has stored each message or refused it for good. The result holds
     * those that it refused, each with the reason. The messages are changed on the way.
     */
    Map<Message, String> deliver(List<Message> messages) throws InterruptedException {
        messages.forEach(this::clearRouting);
        Map<Message, String> refused = new IdentityHashMap<>();
        if (messages.size() > 1 && !batchStalled && deliverTogether(messages)) {
            return refused;
        }
        for (Message message : messages) {
            String reason = deliverAlone(message);
            if (reason != null) {
                refused.put(message, reason);
            }
        }
        return refused;
    }

    private void clearRouting(Message message) {
        ids.renumberIfForwarded(message);
        message.setBrokerPath(null);
        message.setTargetConsumerId(null);
    }

    private boolean deliverTogether(List<Message> messages) throws InterruptedException {
        Link staging = connected();
        if (!staging.takesBatches()) {
            return false;
        }
        // Nobody can consume an uncommitted message, so a batch can fill a queue and then wait for
        // room for ever.
        Future<?> stall = onStall(() -> {
            batchStalled = true;
            staging.close();
        });
        try {
            TransactionId transaction = staging.stage(messages);
            stall.cancel(false);
            staging.commit(transaction);
            return true;
        } catch (Exception error) {
            disconnect();
            return false;
        } finally {
            stall.cancel(false);
        }
    }

    private String deliverAlone(Message message) throws InterruptedException {
        while (true) {
            Link sending = connected();
            Future<?> stall = onStall(() -> {});
            try {
                sending.send(message);
                return null;
            } catch (SecurityException error) {
                return Pipe.cause(error);
            } catch (Exception error) {
                stall.cancel(false);
                disconnect();
                // By name: older releases lack this class.
                if (error.getClass().getSimpleName().equals("MaxFrameSizeExceededException")) {
                    return Pipe.cause(error);
                }
                pause(error);
            } finally {
                stall.cancel(false);
            }
        }
    }

    private Future<?> onStall(Runnable remedy) {
        return timer.schedule(() -> {
            pipe.tell("waiting", "reason", url + " is full, or not answering");
            remedy.run();
        }, STALL_SECONDS, TimeUnit.SECONDS);
    }

    private Link connected() throws InterruptedException {
        while (link == null) {
            try {
                connect();
            } catch (Exception error) {
                pause(error);
            }
        }
        return link;
    }

    /** Tries each host once, starting after the last that was used. */
    private void connect() throws Exception {
        List<String> urls = pipe.all("url");
        for (int left = urls.size(); link == null; left--) {
            url = urls.get(attempts++ % urls.size());
            try {
                link = new Link(url);
                String name = link.open(pipe.get("user"), pipe.get("password"));
                if (name.startsWith(Broker.MEMORY_NAME)) {
                    pipe.end("volatile", "url", url);
                }
            } catch (SecurityException error) {
                pipe.end("denied", "url", url);
            } catch (Exception error) {
                if (link != null && link.isForeign()) {
                    pipe.end("foreign", "url", url);
                }
                disconnect();
                if (left == 1) {
                    throw error;
                }
            }
        }
    }

    private void pause(Exception error) throws InterruptedException {
        pipe.tell("waiting", "reason", trouble(error));
        Thread.sleep(RETRY_MILLIS);
    }

    private String trouble(Exception error) {
        boolean full = error.getClass().getSimpleName().equals("ResourceAllocationException");
        return url + (full ? " is full" : " is away (" + Pipe.cause(error) + ")");
    }

    private void disconnect() {
        if (link != null) {
            link.close();
            link = null;
        }
    }

    void leave() {
        if (link != null) {
            link.leave();
            link = null;
        }
    }
}
