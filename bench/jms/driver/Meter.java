import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;

/** Reads the clocks over the measured part of a run, and writes the run's line of JSON. */
final class Meter {
    private static final Pattern RESIDENT_KIB = Pattern.compile("VmRSS:\\s*(\\d+)");
    private static final long SAMPLE_MS = 100;

    private record Reading(long nanos, long messages, long brokerCpuNanos, long ownCpuNanos) {}

    private final Ledger ledger;
    private final ProcessHandle broker;
    private Reading first;
    private Reading last;
    private double peakMiB;

    Meter(Ledger ledger, long brokerPid) {
        this.ledger = ledger;
        broker = ProcessHandle.of(brokerPid).orElseThrow();
    }

    void measureFor(double seconds) throws IOException, InterruptedException {
        ledger.timing = true;
        first = read();
        while (System.nanoTime() - first.nanos < seconds * 1e9) {
            Thread.sleep(SAMPLE_MS);
            peakMiB = Math.max(peakMiB, residentMiB());
        }
        last = read();
        ledger.timing = false;
    }

    String report(boolean ok) {
        double nanos = last.nanos - first.nanos;
        double messages = last.messages - first.messages;
        double brokerCpuNanos = last.brokerCpuNanos - first.brokerCpuNanos;

        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("ok", ok);
        fields.put("msgs_per_s", messages / nanos * 1e9);
        fields.put("p50_us", percentileUs(ledger.latencyNanos, 50));
        fields.put("p99_us", percentileUs(ledger.latencyNanos, 99));
        fields.put("confirm_p50_us", percentileUs(ledger.confirmNanos, 50));
        fields.put("confirm_p99_us", percentileUs(ledger.confirmNanos, 99));
        fields.put("broker_cpu_us_per_msg", messages > 0 ? brokerCpuNanos / messages / 1e3 : null);
        fields.put("broker_cpu_share", brokerCpuNanos / nanos);
        fields.put("generator_cpu_share", (last.ownCpuNanos - first.ownCpuNanos) / nanos);
        fields.put("broker_peak_rss_mb", peakMiB);
        fields.put("early", null);
        fields.put("sent", ledger.sent);
        fields.put("lost", ledger.lost());
        fields.put("duplicates", ledger.duplicates);
        fields.put("unexpected", ledger.unexpected);
        fields.put("out_of_order", ledger.outOfOrder);
        fields.put("unconfirmed", ledger.unconfirmed());
        return fields.entrySet().stream()
                .map(field -> "\"" + field.getKey() + "\":" + field.getValue())
                .collect(Collectors.joining(",", "{", "}"));
    }

    private static Double percentileUs(Histogram nanos, double percentile) {
        return nanos.getTotalCount() > 0 ? nanos.getValueAtPercentile(percentile) / 1e3 : null;
    }

    private Reading read() {
        return new Reading(System.nanoTime(), ledger.received, cpuNanos(broker), cpuNanos(ProcessHandle.current()));
    }

    private static long cpuNanos(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    private double residentMiB() throws IOException {
        String status = Files.readString(Path.of("/proc/" + broker.pid() + "/status"));
        var found = RESIDENT_KIB.matcher(status).results().findFirst().orElseThrow();
        return Long.parseLong(found.group(1)) / 1024.0;
    }
}
