package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.net.URI;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** ActiveMQ's client with Qpid JMS, which speaks AMQP 1.0, and with RabbitMQ's, which speaks AMQP 0-9-1. */
class AcrossProtocolsTest extends OpenWireTestBase {
    private Session sessionOf(String client) throws JMSException {
        return client.equals("qpid") ? qpid() : session("jms.useCompression=" + client.startsWith("compressing"));
    }

    private Session qpid() throws JMSException {
        var factory = new JmsConnectionFactory(url().replace("tcp:", "amqp:"));
        factory.setValidatePropertyNames(false);
        return session(started(factory.createConnection()), AUTO_ACKNOWLEDGE);
    }

    private Queue queueIn(Session session) throws JMSException {
        return session.createQueue(queue.getPhysicalName());
    }

    private Message pass(Message message, Session from, Session to) throws JMSException {
        from.createProducer(queueIn(from)).send(message);
        return next(to.createConsumer(queueIn(to)));
    }

    @ParameterizedTest
    @EnumSource(names = "NULL_TEXT", mode = EnumSource.Mode.EXCLUDE)
    void qpidReadsABodyFromActiveMq(Body body) throws Exception {
        Session sender = session();

        body.check(pass(body.create(sender), sender, qpid()));
    }

    @ParameterizedTest
    @EnumSource(names = {"TEXT", "BYTES", "MAP", "STREAM", "OBJECT"})
    void qpidReadsACompressedBodyFromActiveMq(Body body) throws Exception {
        Session sender = session("jms.useCompression=true");

        body.check(pass(body.create(sender), sender, qpid()));
    }

    @ParameterizedTest
    @EnumSource(names = "NULL_TEXT", mode = EnumSource.Mode.EXCLUDE)
    void activeMqReadsABodyFromQpid(Body body) throws Exception {
        Session sender = qpid();

        body.check(pass(body.create(sender), sender, session()));
    }

    @ParameterizedTest
    @CsvSource({"activemq, qpid", "compressing activemq, qpid", "qpid, activemq"})
    void aLargeBodyCrosses(String from, String to) throws Exception {
        Session sender = sessionOf(from);

        LargeBody.check(pass(LargeBody.create(sender), sender, sessionOf(to)));
    }

    @ParameterizedTest
    @CsvSource({"activemq, qpid", "qpid, activemq"})
    void headersAndPropertiesCross(String from, String to) throws Exception {
        Session sender = sessionOf(from);
        Message sent = sender.createTextMessage("order");
        sent.setJMSCorrelationID("order 7");
        sent.setJMSType("invoice");
        sent.setJMSReplyTo(sender.createTopic("replies.eur"));
        sent.setStringProperty("JMSXGroupID", "customer 9");
        Body.setProperties(sent);
        sender.createProducer(queueIn(sender)).send(sent, DeliveryMode.PERSISTENT, 7, 3_600_000);

        Session receiver = sessionOf(to);
        Message received = next(receiver.createConsumer(queueIn(receiver)));

        assertThat(received.getJMSMessageID()).isEqualTo(sent.getJMSMessageID());
        assertThat(received.getJMSDestination()).isEqualTo(queueIn(receiver));
        assertThat(received.getJMSCorrelationID()).isEqualTo("order 7");
        assertThat(received.getJMSType()).isEqualTo("invoice");
        assertThat(received.getJMSReplyTo()).isInstanceOf(Topic.class);
        assertThat(received.getJMSDeliveryMode()).isEqualTo(DeliveryMode.PERSISTENT);
        assertThat(received.getJMSPriority()).isEqualTo(7);
        assertThat(received.getJMSTimestamp()).isEqualTo(sent.getJMSTimestamp());
        assertThat(received.getJMSExpiration()).isGreaterThanOrEqualTo(sent.getJMSExpiration());
        assertThat(received.getStringProperty("JMSXGroupID")).isEqualTo("customer 9");
        Body.checkProperties(received);
    }

    @ParameterizedTest
    @CsvSource({"activemq, qpid, queue", "activemq, qpid, topic", "qpid, activemq, queue", "qpid, activemq, topic"})
    void aReplyReachesTheOthersTemporaryDestination(String asks, String answers, String kind) throws Exception {
        Session responder = sessionOf(answers);
        Session requester = sessionOf(asks);
        Destination replyTo =
                kind.equals("queue") ? requester.createTemporaryQueue() : requester.createTemporaryTopic();
        MessageConsumer replies = requester.createConsumer(replyTo);
        Message sent = requester.createTextMessage("price?");
        sent.setJMSReplyTo(replyTo);

        Message request = pass(sent, requester, responder);
        Message answer = responder.createTextMessage("12.50");
        answer.setJMSCorrelationID(request.getJMSMessageID());
        responder.createProducer(request.getJMSReplyTo()).send(answer);

        Message reply = next(replies);
        assertThat(text(reply)).isEqualTo("12.50");
        assertThat(reply.getJMSCorrelationID()).isEqualTo(sent.getJMSMessageID());
    }

    @ParameterizedTest
    @ValueSource(strings = {"qpid", "activemq"})
    void aDeadLetterWithANestedDeathHeaderCanBeRead(String client) throws Exception {
        Session session = sessionOf(client);
        String origin = uniqueName();
        expireOverAmqp091(origin, queue.getPhysicalName());

        Message dead = next(session.createConsumer(queueIn(session)));

        assertThat(text(dead)).isEqualTo("too late");
        assertThat(dead.getStringProperty("x-first-death-queue")).isEqualTo(origin);
        Enumeration<?> names = dead.getPropertyNames();
        assertThat(Collections.list(names)).anyMatch("x-death"::equals);
        assertThat(dead.getObjectProperty("x-death")).asString().contains(origin, "expired");
    }

    private void expireOverAmqp091(String origin, String target) throws Exception {
        var factory = new com.rabbitmq.client.ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(URI.create(url()).getPort());
        try (var connection = factory.newConnection()) {
            Channel channel = connection.createChannel();
            channel.queueDeclare(target, true, false, false, null);
            Map<String, Object> arguments =
                    Map.of("x-message-ttl", 1, "x-dead-letter-exchange", "", "x-dead-letter-routing-key", target);
            channel.queueDeclare(origin, true, false, false, arguments);
            channel.confirmSelect();
            var properties =
                    new AMQP.BasicProperties.Builder().contentType("text/plain").build();
            channel.basicPublish("", origin, properties, "too late".getBytes(UTF_8));
            channel.waitForConfirmsOrDie(PATIENCE_MS);
        }
    }
}
