import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Those of loadgen's options that the JMS rows use. A {@code transaction} of 0 means none. */
record Options(
        int port,
        String queue,
        int size,
        boolean durable,
        int producers,
        int transaction,
        double seconds,
        double warmupSeconds,
        double timeoutSeconds,
        long brokerPid) {

    static Options parse(String line) {
        Map<String, String> given = new HashMap<>(Map.of("--producers", "1", "--transaction", "0"));
        for (var words = List.of(line.split(" ")).iterator(); words.hasNext(); ) {
            String name = words.next();
            given.put(name, name.equals("--durable") ? "true" : words.next());
        }
        var options = new Options(
                Integer.parseInt(given.remove("--port")),
                given.remove("--dest"),
                Integer.parseInt(given.remove("--size")),
                Boolean.parseBoolean(given.remove("--durable")),
                Integer.parseInt(given.remove("--producers")),
                Integer.parseInt(given.remove("--transaction")),
                Double.parseDouble(given.remove("--seconds")),
                Double.parseDouble(given.remove("--warmup")),
                Double.parseDouble(given.remove("--timeout")),
                Long.parseLong(given.remove("--pid")));
        if (!given.isEmpty()) throw new IllegalArgumentException("The JMS driver has no option " + given.keySet());
        return options;
    }

    boolean transacted() {
        return transaction > 0;
    }
}
