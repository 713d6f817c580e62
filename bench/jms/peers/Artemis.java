import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;

/** Artemis on loopback, set up much as {@code artemis create --nio} would. It takes a port and a data folder. */
public final class Artemis {
    private static final int TRIAL_WRITES = 250;
    private static final int BLOCK_BYTES = 4096;

    private Artemis() {}

    public static void main(String[] args) throws Exception {
        Path data = Path.of(args[1]);
        var configuration = new ConfigurationImpl();
        configuration.setBrokerInstance(data.toFile());
        configuration.setSecurityEnabled(false);
        configuration.setJMXManagementEnabled(false);
        configuration.setMaxDiskUsage(-1);
        configuration.setJournalPoolFiles(10);
        configuration.setJournalType(JournalType.NIO);
        configuration.setJournalBufferTimeout_NIO(syncedWriteNanos(data));
        configuration.addAcceptorConfiguration(
                "openwire",
                "tcp://127.0.0.1:" + args[0]
                        + "?protocols=OPENWIRE;tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576"
                        + ";supportAdvisory=false");
        new EmbeddedActiveMQ().setConfiguration(configuration).start();
        Thread.currentThread().join();
    }

    /** The journal gathers writes for this long. Left at its default, it would sync only 300 times a second. */
    private static int syncedWriteNanos(Path folder) throws IOException {
        try (var file = FileChannel.open(
                folder.resolve("trial"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            file.write(ByteBuffer.allocate(TRIAL_WRITES * BLOCK_BYTES));
            file.force(true);
            long began = System.nanoTime();
            for (long block = 0; block < TRIAL_WRITES; block++) {
                file.write(ByteBuffer.allocate(BLOCK_BYTES), block * BLOCK_BYTES);
                file.force(false);
            }
            return Math.toIntExact((System.nanoTime() - began) / TRIAL_WRITES);
        }
    }
}
