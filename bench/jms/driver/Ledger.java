import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Makes a run's bodies, and accounts for each that comes back. */
final class Ledger {
    // A body starts with these three. The rest is the same throughout a run, and differs between runs.
    private static final int PRODUCER_AT = 0;
    private static final int SEQUENCE_AT = 4;
    private static final int SENT_NANOS_AT = 8;
    private static final int FILLING_AT = 16;

    final AtomicLong sent = new AtomicLong();
    final AtomicLong confirmed = new AtomicLong();
    final Histogram latencyNanos = new Histogram(2);
    final Histogram confirmNanos = new ConcurrentHistogram(2);
    volatile boolean timing;
    volatile long received;
    volatile long duplicates;
    volatile long unexpected;
    volatile long outOfOrder;

    private final byte[] template;
    private final int producers;
    private final int consumers;
    /** For each consumer, what it has seen of each producer. */
    private final BitSet[] streams;

    Ledger(Options options) {
        template = new byte[options.size()];
        new Random().nextBytes(template);
        producers = options.producers();
        consumers = options.consumers();
        streams = Stream.generate(BitSet::new).limit(consumers * producers).toArray(BitSet[]::new);
    }

    byte[] nextBody(int producer, int sequence, long sentNanos) {
        sent.incrementAndGet();
        return ByteBuffer.wrap(template.clone())
                .putInt(PRODUCER_AT, producer)
                .putInt(SEQUENCE_AT, sequence)
                .putLong(SENT_NANOS_AT, sentNanos)
                .array();
    }

    void timeConfirm(long sentNanos) {
        if (timing) confirmNanos.recordValue(System.nanoTime() - sentNanos);
    }

    synchronized void check(int consumer, byte[] body) {
        if (!isIntact(body)) {
            unexpected++;
            return;
        }
        var fields = ByteBuffer.wrap(body);
        BitSet seen = streams[consumer * producers + fields.getInt(PRODUCER_AT)];
        int sequence = fields.getInt(SEQUENCE_AT);
        if (seen.get(sequence)) {
            duplicates++;
            return;
        }
        if (sequence < seen.length()) outOfOrder++;
        seen.set(sequence);
        if (timing) latencyNanos.recordValue(System.nanoTime() - fields.getLong(SENT_NANOS_AT));
        received++;
    }

    long lost() {
        return sent.get() * consumers - received;
    }

    long unconfirmed() {
        return sent.get() - confirmed.get();
    }

    boolean balances() {
        return lost() == 0 && unconfirmed() == 0 && duplicates + unexpected + outOfOrder == 0;
    }

    private boolean isIntact(byte[] body) {
        if (body.length != template.length) return false;
        var fields = ByteBuffer.wrap(body);
        int producer = fields.getInt(PRODUCER_AT);
        int sequence = fields.getInt(SEQUENCE_AT);
        boolean wasSent = producer >= 0 && producer < producers && sequence >= 0 && sequence < sent.get();
        return wasSent && Arrays.equals(body, FILLING_AT, body.length, template, FILLING_AT, body.length);
    }
}
