package posthorn.support;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A broker that one test may kill and start again, on the same port and data. */
public final class BrokerProcess implements AutoCloseable {
    private static final Pattern READY = Pattern.compile("amqp://127\\.0\\.0\\.1:(\\d+)");

    private final Path data;
    private final List<String> flags;
    private volatile Process process;
    private int port;

    public BrokerProcess(Path data, String... flags) {
        this.data = data;
        this.flags = List.of(flags);
    }

    public static List<String> startCommand() {
        return System.getenv("BROKER_COMMAND").lines().toList();
    }

    /** Its one port speaks every protocol. */
    public String url(String scheme) {
        return scheme + "://127.0.0.1:" + port;
    }

    public boolean isRunning() {
        return process.isAlive();
    }

    public void start() throws Exception {
        List<String> command = new ArrayList<>(startCommand());
        command.addAll(List.of("--port", String.valueOf(port), "--data", data.toString()));
        command.addAll(flags);
        process = new ProcessBuilder(command).redirectErrorStream(true).start();

        var ready = new CompletableFuture<Integer>();
        var output = process.inputReader().lines();
        new Thread(() -> watch(output, ready)).start();
        port = ready.get(60, SECONDS);
    }

    /** Sends SIGKILL. */
    public void kill() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    public void killAndRestart() throws Exception {
        kill();
        start();
    }

    @Override
    public void close() {
        kill();
    }

    // Reads to the end, since a broker whose output nobody takes would block.
    private static void watch(Stream<String> output, CompletableFuture<Integer> ready) {
        var log = new StringBuilder();
        output.forEach(line -> {
            log.append('\n').append(line);
            var match = READY.matcher(line);
            if (match.find()) {
                ready.complete(Integer.valueOf(match.group(1)));
            }
        });
        ready.completeExceptionally(new IllegalStateException("The broker ended before it was ready:" + log));
    }
}
