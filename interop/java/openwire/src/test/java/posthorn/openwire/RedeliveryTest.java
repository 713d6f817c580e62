package posthorn.openwire;

import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import posthorn.support.Wire;

class RedeliveryTest extends OpenWireTestBase {
    @Test
    void aRollbackRedeliversOnceAndInOrder() throws Exception {
        send(queue, "a", "b");
        Session session = session(SESSION_TRANSACTED, REDELIVER_AT_ONCE);
        MessageConsumer consumer = session.createConsumer(queue);
        next(consumer);

        session.rollback();

        Message again = next(consumer);
        assertThat(text(again)).isEqualTo("a");
        assertThat(deliveryCount(again)).isEqualTo(2);
        send(queue, "c");
        assertThat(take(consumer, 2)).containsExactly("b", "c");
        session.commit();
        expectCounts(queue, 0, 0);
    }

    @Test
    void recoverRedeliversWhatIsUnacknowledged() throws Exception {
        send(queue, "a", "b");
        Session session = session(CLIENT_ACKNOWLEDGE, REDELIVER_AT_ONCE);
        MessageConsumer consumer = session.createConsumer(queue);
        next(consumer).acknowledge();
        next(consumer);

        session.recover();

        Message again = next(consumer);
        assertThat(text(again)).isEqualTo("b");
        assertThat(again.getJMSRedelivered()).isTrue();
        again.acknowledge();
        expectCounts(queue, 0, 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 14})
    void theClientsPolicyDecidesWhenAMessageIsPoison(int redeliveries) throws Exception {
        send(queue, "poison", "sound");
        String policy = "jms.redeliveryPolicy.maximumRedeliveries=" + redeliveries;
        Session session = session(SESSION_TRANSACTED, REDELIVER_AT_ONCE, policy);
        MessageConsumer consumer = session.createConsumer(queue);

        for (int delivery = 1; delivery <= redeliveries + 1; delivery++) {
            Message message = next(consumer);
            assertThat(text(message)).isEqualTo("poison");
            assertThat(deliveryCount(message)).isEqualTo(delivery);
            session.rollback();
        }

        assertThat(text(next(consumer))).isEqualTo("sound");
        session.commit();
        Message dead = next(session().createConsumer(deadLetters()));
        assertThat(text(dead)).isEqualTo("poison");
        assertThat(dead.getStringProperty("x-dead-reason")).isEqualTo("rejected");
        assertThat(dead.getStringProperty("x-dead-description")).contains("RedeliveryPolicy");
        expectCounts(queue, 0, 0);
    }

    @Test
    void aListenerThatKeepsThrowingSendsItsMessageToTheDeadLetters() throws Exception {
        session(REDELIVER_AT_ONCE).createConsumer(queue).setMessageListener(message -> {
            throw new IllegalArgumentException("No such customer");
        });

        send(queue, "poison");

        assertThat(text(next(session().createConsumer(deadLetters())))).isEqualTo("poison");
        expectCounts(queue, 0, 0);
    }

    @Test
    void anExpiredMessageIsDeadLetteredEvenFromThePrefetch() throws Exception {
        Session session = session();
        MessageConsumer consumer = session.createConsumer(queue);
        Message brief = session.createTextMessage("brief");
        session.createProducer(queue).send(brief, DeliveryMode.PERSISTENT, 4, 300);
        send(queue, "lasting");
        eventually(() -> assertThat(System.currentTimeMillis()).isGreaterThan(brief.getJMSExpiration()));

        assertThat(text(next(consumer))).isEqualTo("lasting");

        Message dead = next(session.createConsumer(deadLetters()));
        assertThat(text(dead)).isEqualTo("brief");
        assertThat(dead.getStringProperty("x-dead-reason")).isEqualTo("expired");
    }

    @ParameterizedTest
    @ValueSource(strings = {"consumer", "session", "connection"})
    void prefetchedIsNotDelivered(String closed) throws Exception {
        send(queue, numbers(0, 100));
        Connection connection = connect("jms.prefetchPolicy.all=100");
        Session session = session(connection, CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(queue);
        next(consumer);
        expectCounts(queue, 0, 100);

        switch (closed) {
            case "consumer" -> consumer.close();
            case "session" -> session.close();
            default -> connection.close();
        }

        MessageConsumer successor = session().createConsumer(queue);
        for (int number = 0; number < 100; number++) {
            Message message = next(successor);
            assertThat(text(message)).isEqualTo(String.valueOf(number));
            assertThat(deliveryCount(message)).as("deliveries of %d", number).isEqualTo(number == 0 ? 2 : 1);
        }
    }

    @Test
    void consumersThatOnlyPrefetchNeverDeadLetterAnything() throws Exception {
        send(queue, "a", "b");
        Session session = session();
        for (int round = 0; round < 15; round++) {
            MessageConsumer idle = session.createConsumer(queue);
            expectCounts(queue, 0, 2);
            idle.close();
        }

        Message first = next(session.createConsumer(queue));

        assertThat(text(first)).isEqualTo("a");
        assertThat(first.getJMSRedelivered()).isFalse();
    }

    @Test
    void aCutSocketRollsBackAndMarksWhatWasReceived() throws Exception {
        send(queue, "taken");
        try (var wire = new Wire(url())) {
            Session session = session(connectTo(wire.url() + "?jms.alwaysSyncSend=true"), SESSION_TRANSACTED);
            next(session.createConsumer(queue));
            send(session, queue, "uncommitted");
        }

        MessageConsumer successor = session(PULL).createConsumer(queue);
        Message message = next(successor);
        assertThat(text(message)).isEqualTo("taken");
        assertThat(message.getJMSRedelivered()).isTrue();
        expectOnly(successor);
    }
}
