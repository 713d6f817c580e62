package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.jms.JmsComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CamelTest extends OpenWireTestBase {
    /** On a shared reply queue, Camel picks its replies by a selector. */
    @ParameterizedTest
    @ValueSource(strings = {"Temporary", "Shared", "Exclusive"})
    void aRouteAnswersRequests(String replyQueueType) throws Exception {
        String service = "jms:queue:" + queue.getPhysicalName() + "?receiveTimeout=100";
        String replyTo = replyQueueType.equals("Temporary") ? "" : "&replyTo=" + uniqueName();

        try (var camel = new DefaultCamelContext()) {
            camel.addComponent("jms", JmsComponent.jmsComponentAutoAcknowledge(new ActiveMQConnectionFactory(url())));
            RouteBuilder.addRoutes(camel, routes -> routes.from(service).setBody(routes.simple("Price of ${body}")));
            camel.start();
            ProducerTemplate requester = camel.createProducerTemplate();

            for (String item : numbers(0, 5)) {
                String reply =
                        requester.requestBody(service + "&replyToType=" + replyQueueType + replyTo, item, String.class);
                assertThat(reply).isEqualTo("Price of " + item);
            }
        }
    }
}
