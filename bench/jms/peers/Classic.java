import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/** ActiveMQ Classic on loopback, with KahaDB. It takes three ports and a data folder. */
public final class Classic {
    private Classic() {}

    public static void main(String[] args) throws Exception {
        // A journal file of zeros, synced without its metadata, makes each sync as cheap as it can be.
        System.setProperty("org.apache.activemq.kahaDB.files.skipMetadataUpdate", "true");
        var broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory(args[3]);
        ((KahaDBPersistenceAdapter) broker.getPersistenceAdapter()).setPreallocationStrategy("zeros");
        broker.setAdvisorySupport(false);
        broker.addConnector("tcp://127.0.0.1:" + args[0]);
        broker.addConnector("stomp://127.0.0.1:" + args[1]);
        broker.addConnector("amqp://127.0.0.1:" + args[2]);
        broker.start();
        broker.waitUntilStopped();
    }
}
