package posthorn.openwire;

import jakarta.jms.JMSException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import posthorn.support.BrokerProcess;

/** Gives each test a broker of its own, to configure or to kill. */
abstract class OwnBrokerTestBase extends OpenWireTestBase {
    BrokerProcess broker;

    String configuration() {
        return "{}";
    }

    @BeforeEach
    void startBroker(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("posthorn.yaml"), configuration());
        broker = new BrokerProcess(folder.resolve("data"), "--config", file.toString());
        broker.start();
    }

    @Override
    String url() {
        return broker.url("tcp");
    }

    @Override
    @AfterEach
    void closeConnections() throws JMSException {
        try {
            super.closeConnections();
        } finally {
            broker.close();
        }
    }
}
