package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.ra.ActiveMQActivationSpec;
import org.apache.activemq.ra.ActiveMQResourceAdapter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** ActiveMQ's resource adapter (JCA), by which an application server feeds its message-driven beans. */
class ResourceAdapterTest extends OpenWireTestBase {
    private final Container container = new Container();
    private final ActiveMQResourceAdapter adapter = new ActiveMQResourceAdapter();
    private final ActiveMQActivationSpec activation = new ActiveMQActivationSpec();

    @BeforeEach
    void deploy() throws Exception {
        adapter.setServerUrl(url());
        adapter.start(container);
        activation.setResourceAdapter(adapter);
        activation.setDestinationType(Queue.class.getName());
        activation.setDestination(queue.getPhysicalName());
        activation.setMaxSessions("4");
        activation.setInitialRedeliveryDelay(10);
    }

    @AfterEach
    void undeploy() {
        adapter.stop();
        container.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPoolOfEndpointsGetsEachMessageOnce(boolean xa) throws Exception {
        var bean = xa ? MessageDrivenBean.committingIf(message -> true) : MessageDrivenBean.withoutTransactions();
        send(queue, numbers(0, 200));

        adapter.endpointActivation(bean, activation);

        List<String> texts = new ArrayList<>();
        while (texts.size() < 200) {
            texts.add(text(next(bean.delivered)));
        }
        assertThat(texts).containsExactlyInAnyOrder(numbers(0, 200));
        expectCounts(queue, 0, 0);
        assertThat(bean.delivered).isEmpty();
    }

    @Test
    void aDeliveryThatRollsBackComesAgain() throws Exception {
        var hasFailed = new AtomicBoolean();
        var bean = MessageDrivenBean.committingIf(message -> hasFailed.getAndSet(true));
        adapter.endpointActivation(bean, activation);

        send(queue, "order");

        assertThat(List.of(deliveryCount(next(bean.delivered)), deliveryCount(next(bean.delivered))))
                .containsExactlyInAnyOrder(1, 2);
        expectCounts(queue, 0, 0);
        expectQueued(deadLetters());
        assertThat(bean.delivered).isEmpty();
    }

    @Test
    void aDeliveryThatAlwaysRollsBackIsDeadLettered() throws Exception {
        var bean = MessageDrivenBean.committingIf(message -> false);
        activation.setMaximumRedeliveries(2);
        adapter.endpointActivation(bean, activation);

        send(queue, "poison");

        expectQueued(deadLetters(), "poison");
        expectCounts(queue, 0, 0);
        eventually(() -> assertThat(bean.delivered).hasSize(3));
    }

    @Test
    void aDurableEndpointGetsWhatWasPublishedBeforeItsDeployment() throws Exception {
        String clientId = uniqueName();
        try (Connection connection = connect("jms.clientID=" + clientId)) {
            session(connection, Session.AUTO_ACKNOWLEDGE).createDurableSubscriber(topic, "bean");
        }
        send(topic, "kept");
        var bean = MessageDrivenBean.committingIf(message -> true);
        activation.setDestinationType(Topic.class.getName());
        activation.setDestination(topic.getPhysicalName());
        activation.setSubscriptionDurability("Durable");
        activation.setClientId(clientId);
        activation.setSubscriptionName("bean");

        adapter.endpointActivation(bean, activation);

        assertThat(text(next(bean.delivered))).isEqualTo("kept");
    }
}
