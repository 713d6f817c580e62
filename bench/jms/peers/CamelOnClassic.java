import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.jms.pool.PooledConnectionFactory;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;

/** Camel inside ActiveMQ Classic with KahaDB, on loopback. It takes a port for STOMP and a data folder. */
public final class CamelOnClassic {
    private CamelOnClassic() {}

    public static void main(String[] args) throws Exception {
        var broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory(args[1]);
        broker.start();

        var pool = new PooledConnectionFactory();
        pool.setConnectionFactory(new ActiveMQConnectionFactory("vm://localhost?create=false"));
        pool.setMaxConnections(8);

        // A local transaction of the cached consumer's session, which the send joins: one commit for each message.
        var jms = JmsComponent.jmsComponent(pool);
        jms.getConfiguration().setTransacted(true);
        jms.getConfiguration().setLazyCreateTransactionManager(false);
        jms.getConfiguration().setCacheLevelName("CACHE_CONSUMER");

        var camel = new DefaultCamelContext();
        camel.addComponent("jms", jms);
        camel.addRoutes(triage("requests", 1));
        camel.addRoutes(triage("concurrent", 10));
        camel.start();

        // Last, since an open port says that all is ready.
        broker.startTransportConnector(broker.addConnector("stomp://127.0.0.1:" + args[0]));
        broker.waitUntilStopped();
    }

    private static RouteBuilder triage(String queue, int consumers) {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("jms:queue:" + queue + "?concurrentConsumers=" + consumers)
                    .filter(header("amount").isGreaterThan(0))
                    .choice()
                    .when(header("lane").isEqualTo("v0000000")).to("jms:queue:" + queue + "-0")
                    .otherwise().to("jms:queue:" + queue + "-1");
            }
        };
    }
}
