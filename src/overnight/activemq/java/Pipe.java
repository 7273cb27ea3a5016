import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/**
 * The pipes to the Python process. Settings arrive on standard input, where no process list shows a
 * password, and events leave on standard output. Both are lines of URL-encoded fields.
 */
final class Pipe {
    private final Map<String, List<String>> settings = new HashMap<>();
    private final PrintStream events = new PrintStream(new FileOutputStream(FileDescriptor.out));
    private final CountDownLatch stop = new CountDownLatch(1);

    Pipe() throws IOException {
        System.setOut(System.err); // Some loggers write to standard output.
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        String line = input.readLine();
        if (line == null) {
            halt();
        }
        for (String field : line.split("&")) {
            String[] parts = field.split("=", 2);
            settings.computeIfAbsent(parts[0], name -> new ArrayList<>())
                    .add(URLDecoder.decode(parts[1], UTF_8));
        }
        Thread listener = new Thread(() -> listen(input), "pipe");
        listener.setDaemon(true);
        listener.start();
    }

    private void listen(BufferedReader input) {
        try {
            while (input.readLine() != null) {
                stop.countDown();
            }
        } catch (IOException closed) {
            // The same as the end of input.
        }
        // Python is gone, and its claim with it. A store survives a halt as it does a crash.
        halt();
    }

    /** The setting, or null. */
    String get(String name) {
        return all(name).isEmpty() ? null : all(name).get(0);
    }

    /** Python has seen it. If Java cannot, KahaDB would make an empty store somewhere else. */
    File directory(String name) {
        File directory = new File(get(name));
        if (!directory.isDirectory()) {
            end("failed", "reason", "Java cannot open " + directory + ": give it an ASCII name");
        }
        return directory;
    }

    List<String> all(String name) {
        return settings.getOrDefault(name, List.of());
    }

    boolean stopping() {
        return stop.getCount() == 0;
    }

    void awaitStop() throws InterruptedException {
        stop.await();
    }

    synchronized void tell(String event, Object... namesAndValues) {
        StringBuilder line = new StringBuilder("event=" + event);
        for (int i = 0; i < namesAndValues.length; i += 2) {
            String value = String.valueOf(namesAndValues[i + 1]);
            line.append('&').append(namesAndValues[i]).append('=');
            line.append(URLEncoder.encode(value, UTF_8));
        }
        events.println(line);
        events.flush();
    }

    /** Tells the last event, and ends the process. */
    void end(String event, Object... namesAndValues) {
        tell(event, namesAndValues);
        halt();
    }

    static void halt() {
        Runtime.getRuntime().halt(0);
    }

    /** The words of the deepest cause: the layers above it only repeat them. */
    static String cause(Throwable error) {
        Throwable root = error;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return root.getMessage() == null ? root.getClass().getSimpleName() : root.getMessage();
    }
}
