package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.Test;
import posthorn.support.Wire;

/** Subscriptions, and the client ids that own the durable ones. */
class SubscriptionTest extends OpenWireTestBase {
    private final String clientId = "jms.clientID=" + uniqueName();

    @Test
    void aDurableSubscriptionCollectsWhileItsClientIsAway() throws Exception {
        try (Connection connection = connect(clientId)) {
            session(connection, AUTO_ACKNOWLEDGE).createDurableSubscriber(topic, "audit");
        }

        send(topic, "a", "b");

        expectOnly(session(clientId, PULL).createDurableSubscriber(topic, "audit"), "a", "b");
    }

    @Test
    void eachClientIdHasItsOwnSubscriptionOfOneName() throws Exception {
        MessageConsumer one = session(clientId, PULL).createDurableSubscriber(topic, "audit");
        MessageConsumer other = session(clientId + "-2", PULL).createDurableSubscriber(topic, "audit");

        send(topic, "a");

        expectOnly(one, "a");
        expectOnly(other, "a");
    }

    @Test
    void aNewSelectorStartsTheSubscriptionAfresh() throws Exception {
        Session session = session(clientId, PULL);
        session.createDurableSubscriber(topic, "audit").close();
        send(topic, "old");

        MessageConsumer changed = session.createDurableSubscriber(topic, "audit", "JMSPriority = 4", false);

        send(topic, "new");
        expectOnly(changed, "new");
    }

    @Test
    void unsubscribingDropsWhatWasCollected() throws Exception {
        Session session = session(clientId, PULL);
        session.createDurableSubscriber(topic, "audit").close();
        send(topic, "dropped");

        session.unsubscribe("audit");

        expectOnly(session.createDurableSubscriber(topic, "audit"));
    }

    @Test
    void aSubscriptionInUseCannotBeTakenOrRemoved() throws Exception {
        Connection connection = connect(clientId, PULL);
        MessageConsumer holder = session(connection, AUTO_ACKNOWLEDGE).createDurableSubscriber(topic, "audit");
        Session rival = session(connection, AUTO_ACKNOWLEDGE);

        assertThatThrownBy(() -> rival.createDurableSubscriber(topic, "audit")).isInstanceOf(JMSException.class);
        assertThatThrownBy(() -> rival.unsubscribe("audit")).isInstanceOf(JMSException.class);

        send(topic, "a");
        expectOnly(holder, "a");
    }

    @Test
    void noLocalLeavesOutTheConnectionsOwnMessages() throws Exception {
        Session session = session(PULL);
        MessageConsumer subscriber = session.createConsumer(topic, null, true);

        send(session, topic, "own");
        send(topic, "foreign");

        expectOnly(subscriber, "foreign");
    }

    @Test
    void aDuplicateClientIdIsRefusedAndLeavesNothingBehind() throws Exception {
        Connection holder = connect(clientId, PULL);
        MessageConsumer subscriber = session(holder, AUTO_ACKNOWLEDGE).createDurableSubscriber(topic, "audit");

        // Twice, since the first refusal must not free the holder's id.
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> connect(clientId)).isInstanceOf(InvalidClientIDException.class);
        }

        send(topic, "a");
        expectOnly(subscriber, "a");
        holder.close();
        expectOnly(session(clientId, PULL).createDurableSubscriber(topic, "audit"));
    }

    @Test
    void aClientIdIsFreeAsSoonAsItsConnectionCloses() throws Exception {
        for (String number : numbers(0, 20)) {
            try (Connection connection = connect(clientId, PULL)) {
                Session session = session(connection, AUTO_ACKNOWLEDGE);
                MessageConsumer subscriber = session.createDurableSubscriber(topic, "audit");
                send(session, topic, number);
                expectOnly(subscriber, number);
            }
        }
    }

    @Test
    void aClientIdIsFreeAsSoonAsItsSocketIsCut() throws Exception {
        for (int round = 0; round < 30; round++) {
            try (var wire = new Wire(url())) {
                Connection connection = connectTo(wire.url() + "?" + clientId + "&" + PULL);
                expectOnly(session(connection, AUTO_ACKNOWLEDGE).createDurableSubscriber(topic, "audit"));
            }
        }
        send(topic, "kept");

        expectOnly(session(clientId, PULL).createDurableSubscriber(topic, "audit"), "kept");
    }
}
