import org.apache.activemq.broker.BrokerService;

/** ActiveMQ Classic on loopback, with KahaDB and its default settings. It takes a port and a data folder. */
public final class Classic {
    private Classic() {}

    public static void main(String[] args) throws Exception {
        var broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory(args[1]);
        broker.addConnector("tcp://127.0.0.1:" + args[0]);
        broker.start();
        broker.waitUntilStopped();
    }
}
