import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;

/** Artemis on loopback, set up much as {@code artemis create} would. It takes three ports and a data folder. */
public final class Artemis {
    private static final int TRIAL_WRITES = 250;
    private static final int BLOCK_BYTES = 4096;

    private Artemis() {}

    public static void main(String[] args) throws Exception {
        Path data = Path.of(args[3]);
        var configuration = new ConfigurationImpl();
        configuration.setBrokerInstance(data.toFile());
        configuration.setSecurityEnabled(false);
        configuration.setJMXManagementEnabled(false);
        configuration.setMaxDiskUsage(-1);
        configuration.setJournalPoolFiles(10);
        configuration.setJournalType(JournalType.ASYNCIO);
        int bufferTimeout = syncedWriteNanos(data);
        configuration.setJournalBufferTimeout_AIO(bufferTimeout);
        // It falls back to NIO where the processor or the file system rules out Linux's asynchronous I/O.
        configuration.setJournalBufferTimeout_NIO(bufferTimeout);
        configuration.addAcceptorConfiguration("core", acceptor(args[0], "CORE"));
        configuration.addAcceptorConfiguration("amqp", acceptor(args[1], "AMQP;amqpCredits=1000;amqpLowCredits=300"));
        configuration.addAcceptorConfiguration("openwire", acceptor(args[2], "OPENWIRE;supportAdvisory=false"));
        new EmbeddedActiveMQ().setConfiguration(configuration).start();
        Thread.currentThread().join();
    }

    private static String acceptor(String port, String protocol) {
        return "tcp://127.0.0.1:" + port + "?tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576;protocols=" + protocol;
    }

    /** The journal gathers writes for this long. {@code artemis create} too times the disk to set it. */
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
