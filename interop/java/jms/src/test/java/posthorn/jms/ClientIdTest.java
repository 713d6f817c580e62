package posthorn.jms;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.InvalidClientIDRuntimeException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import posthorn.support.Wire;

class ClientIdTest extends JmsTestBase {
    private final String clientId = uniqueName();

    @Test
    void aDuplicateIsRefusedAndLeavesNothingBehind() throws Exception {
        JMSContext holder = connectAs(clientId);
        JMSConsumer subscriber = holder.createDurableConsumer(topic, "audit");

        // Twice, since the first refusal must not free the holder's id.
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> connectAs(clientId)).isInstanceOf(InvalidClientIDRuntimeException.class);
        }

        send(topic, "a");
        expectOnly(subscriber, "a");
        holder.close();
        expectNothing(connectAs(clientId).createDurableConsumer(topic, "audit"));
    }

    @Test
    void anIdIsFreeAsSoonAsItsConnectionCloses() throws Exception {
        for (String number : numbers(0, 20)) {
            try (JMSContext context = connectAs(clientId)) {
                JMSConsumer subscriber = context.createDurableConsumer(topic, "audit");
                send(context, topic, number);
                expectOnly(subscriber, number);
            }
        }
    }

    @Test
    @PosthornOnly
    void anIdIsFreeAsSoonAsItsSocketIsCut() throws Exception {
        for (int round = 0; round < 30; round++) {
            try (var wire = new Wire(url())) {
                JMSContext context = connect(new JmsConnectionFactory(wire.url()), AUTO_ACKNOWLEDGE);
                context.setClientID(clientId);
                expectNothing(context.createDurableConsumer(topic, "audit"));
            }
        }
        send(topic, "kept");

        expectOnly(connectAs(clientId).createDurableConsumer(topic, "audit"), "kept");
    }
}
