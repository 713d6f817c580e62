package posthorn.openwire;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class MessageTest extends OpenWireTestBase {
    private Message roundTrip(Session session, Message message) throws JMSException {
        session.createProducer(queue).send(message);
        return next(session().createConsumer(queue));
    }

    @ParameterizedTest
    @EnumSource
    void aBodyArrivesAsItWasSent(Body body) throws Exception {
        Session session = session();

        body.check(roundTrip(session, body.create(session)));
    }

    @ParameterizedTest
    @EnumSource(names = {"TEXT", "BYTES", "MAP", "STREAM", "OBJECT"})
    void aCompressedBodyArrivesAsItWasSent(Body body) throws Exception {
        Session session = session("jms.useCompression=true");

        Message received = roundTrip(session, body.create(session));

        assertThat(((ActiveMQMessage) received).isCompressed()).isTrue();
        body.check(received);
    }

    @Test
    void headersArriveAsTheyWereSent() throws Exception {
        Session session = session();
        Message sent = session.createMessage();
        sent.setJMSCorrelationID("order 7");
        sent.setJMSType("invoice");
        sent.setJMSReplyTo(topic);
        sent.setStringProperty("JMSXGroupID", "customer 9");
        sent.setIntProperty("JMSXGroupSeq", 3);
        session.createProducer(queue).send(sent, NON_PERSISTENT, 7, 3_600_000);

        Message received = next(session.createConsumer(queue));

        assertThat(received.getJMSMessageID()).isEqualTo(sent.getJMSMessageID());
        assertThat(received.getJMSDestination()).isEqualTo(queue);
        assertThat(received.getJMSCorrelationID()).isEqualTo("order 7");
        assertThat(received.getJMSType()).isEqualTo("invoice");
        assertThat(received.getJMSReplyTo()).isEqualTo(topic);
        assertThat(received.getJMSDeliveryMode()).isEqualTo(NON_PERSISTENT);
        assertThat(received.getJMSPriority()).isEqualTo(7);
        assertThat(received.getJMSTimestamp()).isEqualTo(sent.getJMSTimestamp());
        assertThat(received.getJMSExpiration()).isEqualTo(sent.getJMSExpiration());
        assertThat(received.getJMSRedelivered()).isFalse();
        assertThat(received.getStringProperty("JMSXGroupID")).isEqualTo("customer 9");
        assertThat(received.getIntProperty("JMSXGroupSeq")).isEqualTo(3);
    }

    @Test
    void propertiesKeepTheirTypes() throws Exception {
        Session session = session();
        Message sent = session.createMessage();
        Body.setProperties(sent);

        Body.checkProperties(roundTrip(session, sent));
    }

    @Test
    void aSelectorReadsPropertiesAndHeaders() throws Exception {
        Session session = session(PULL);
        MessageProducer producer = session.createProducer(queue);
        for (int amount = 0; amount < 6; amount++) {
            Message message = session.createTextMessage(String.valueOf(amount));
            message.setIntProperty("amount", amount);
            message.setJMSType(amount == 5 ? "refund" : "sale");
            producer.send(message, amount == 3 ? NON_PERSISTENT : PERSISTENT, 4, 0);
        }

        String selector = "amount > 1 AND JMSType = 'sale' AND JMSDeliveryMode = 'PERSISTENT'";
        expectOnly(session.createConsumer(queue, selector), "2", "4");
        expectQueued(queue, "0", "1", "3", "5");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLargeBodyArrivesWhole(boolean compressed) throws Exception {
        Session session = session("jms.useCompression=" + compressed);

        LargeBody.check(roundTrip(session, LargeBody.create(session)));
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 10, 11, 12})
    void eachWireVersionExchangesMessagesWithTheNewest(int version) throws Exception {
        ActiveMQConnection connection = connect("wireFormat.version=" + version);
        Session older = session(connection, Session.SESSION_TRANSACTED);
        Session newest = session();
        MessageConsumer olderConsumer = older.createConsumer(topic);
        MessageConsumer newestConsumer = newest.createConsumer(queue);
        assertThat(connection.getProtocolVersion()).isEqualTo(version);

        for (Body body : Body.values()) {
            newest.createProducer(topic).send(body.create(newest));
            body.check(next(olderConsumer));
            older.createProducer(queue).send(body.create(older));
            older.commit();
            body.check(next(newestConsumer));
        }
    }

    @Test
    void anIdleConnectionIsKeptAlive() throws Exception {
        Session session =
                session("wireFormat.maxInactivityDuration=2000", "wireFormat.maxInactivityDurationInitalDelay=3000");
        MessageConsumer consumer = session.createConsumer(queue);

        // The client first looks after the initial delay, and gives up if the next period is silent.
        assertThat(consumer.receive(5500)).isNull();

        send(session, queue, "still here");
        assertThat(text(next(consumer))).isEqualTo("still here");
    }
}
