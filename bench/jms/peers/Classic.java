import org.apache.activemq.broker.BrokerService;

/** ActiveMQ Classic on loopback, with KahaDB and its default settings. It takes three ports and a data folder. */
public final class Classic {
    private Classic() {}

    public static void main(String[] args) throws Exception {
        var broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory(args[3]);
        broker.setAdvisorySupport(false);
        broker.addConnector("tcp://127.0.0.1:" + args[0]);
        broker.addConnector("stomp://127.0.0.1:" + args[1]);
        broker.addConnector("amqp://127.0.0.1:" + args[2]);
        broker.start();
        broker.waitUntilStopped();
    }
}
