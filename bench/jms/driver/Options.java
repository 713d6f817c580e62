import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Some of loadgen's options, after the protocol. A {@code transaction} or {@code rate} of 0 means none. With
 * {@code --tuned} the client is set up for speed, as its manual advises; without, it has its default settings.
 */
record Options(
        Client client,
        int port,
        String destination,
        int size,
        boolean durable,
        boolean topic,
        boolean tuned,
        int producers,
        int consumers,
        int window,
        int transaction,
        double rate,
        double seconds,
        double warmupSeconds,
        double timeoutSeconds,
        long brokerPid) {

    private static final Set<String> FLAGS = Set.of("--durable", "--topic", "--tuned");
    private static final Map<String, String> DEFAULTS =
            Map.of("--producers", "1", "--consumers", "1", "--window", "1", "--transaction", "0", "--rate", "0");

    static Options parse(String line) {
        var words = List.of(line.split(" ")).iterator();
        Client client = Client.valueOf(words.next().toUpperCase(Locale.ROOT));
        Map<String, String> given = new HashMap<>(DEFAULTS);
        while (words.hasNext()) {
            String name = words.next();
            given.put(name, FLAGS.contains(name) ? "true" : words.next());
        }
        var options = new Options(
                client,
                Integer.parseInt(given.remove("--port")),
                given.remove("--dest"),
                Integer.parseInt(given.remove("--size")),
                Boolean.parseBoolean(given.remove("--durable")),
                Boolean.parseBoolean(given.remove("--topic")),
                Boolean.parseBoolean(given.remove("--tuned")),
                Integer.parseInt(given.remove("--producers")),
                Integer.parseInt(given.remove("--consumers")),
                Integer.parseInt(given.remove("--window")),
                Integer.parseInt(given.remove("--transaction")),
                Double.parseDouble(given.remove("--rate")),
                Double.parseDouble(given.remove("--seconds")),
                Double.parseDouble(given.remove("--warmup")),
                Double.parseDouble(given.remove("--timeout")),
                Long.parseLong(given.remove("--pid")));
        if (!given.isEmpty()) throw new IllegalArgumentException("The JMS driver has no option " + given.keySet());
        if (options.consumers > 1 && !options.topic) throw new IllegalArgumentException("--consumers needs --topic");
        return options;
    }

    boolean transacted() {
        return transaction > 0;
    }

    /** Whether a producer sends again before its last send is confirmed. */
    boolean sendsAhead() {
        return durable && window > 1 && !transacted();
    }
}
