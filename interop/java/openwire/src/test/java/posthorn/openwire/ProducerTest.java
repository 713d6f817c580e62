package posthorn.openwire;

import static org.apache.activemq.ScheduledMessage.AMQ_SCHEDULED_CRON;
import static org.apache.activemq.ScheduledMessage.AMQ_SCHEDULED_DELAY;
import static org.apache.activemq.ScheduledMessage.AMQ_SCHEDULED_PERIOD;
import static org.apache.activemq.ScheduledMessage.AMQ_SCHEDULED_REPEAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Producer windows and scheduling. */
class ProducerTest extends OpenWireTestBase {
    /** The client counts a message as 1,024 bytes more than its content, so this has room for four. */
    private static final String SMALL_WINDOW = "jms.useAsyncSend=true&jms.producerWindowSize=4096";

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
    void aWindowReopensAsTheBrokerTakesMessages(int mode) throws Exception {
        Session session = session(mode, SMALL_WINDOW);

        send(session, queue, numbers(0, 300));
        if (session.getTransacted()) {
            session.commit();
        }

        assertThat(take(session().createConsumer(queue), 300)).containsExactly(numbers(0, 300));
    }

    @Test
    void aFullQueueClosesTheWindowButNotTheConnection() throws Exception {
        var small = new ActiveMQQueue("blocking." + uniqueName());
        Connection connection = connect(SMALL_WINDOW);
        Session session = session(connection, Session.AUTO_ACKNOWLEDGE);
        MessageProducer producer = session.createProducer(small);
        var sent = new AtomicInteger();
        var sending = inBackground(() -> {
            for (String number : numbers(0, 30)) {
                producer.send(session.createTextMessage(number));
                sent.incrementAndGet();
            }
        });

        // Two in the queue, and four in the window.
        eventually(() -> assertThat(sent).hasValue(6));
        expectCounts(small, 2, 0);
        assertThat(sent).hasValue(6);

        MessageConsumer consumer = session(connection, Session.AUTO_ACKNOWLEDGE).createConsumer(small);
        assertThat(take(consumer, 30)).containsExactly(numbers(0, 30));
        sending.get();
    }

    @Test
    void aDelayedMessageWaitsAndLetsOthersPass() throws Exception {
        Session session = session();
        Message delayed = session.createTextMessage("delayed");
        delayed.setLongProperty(AMQ_SCHEDULED_DELAY, 500);
        Message distant = session.createTextMessage("distant");
        distant.setLongProperty(AMQ_SCHEDULED_DELAY, 3_600_000);

        session.createProducer(queue).send(distant);
        session.createProducer(queue).send(delayed);

        expectQueued(queue, "delayed");
        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(delayed.getJMSTimestamp() + 500);
    }

    /** A failover client drops a message whose id it has seen, so each repeat needs an id of its own. */
    @ParameterizedTest
    @ValueSource(strings = {"", "failover:"})
    void aPeriodicMessageComesOnceAndThenForEachRepeat(String transport) throws Exception {
        Session session = session(connectTo(transport + url()), Session.AUTO_ACKNOWLEDGE);
        MessageConsumer consumer = session.createConsumer(queue);
        Message tick = session.createTextMessage("tick");
        tick.setLongProperty(AMQ_SCHEDULED_PERIOD, 100);
        tick.setIntProperty(AMQ_SCHEDULED_REPEAT, 2);

        session.createProducer(queue).send(tick);

        assertThat(take(consumer, 3)).containsExactly("tick", "tick", "tick");
        assertThat(operator().queue(queue.getPhysicalName()).get("scheduled").asInt())
                .isZero();
        expectCounts(queue, 0, 0);
    }

    @Test
    void aCronMessageWaitsForItsTime() throws Exception {
        Session session = session();
        Message leapDay = session.createTextMessage("leap day");
        leapDay.setStringProperty(AMQ_SCHEDULED_CRON, "0 0 29 2 *");

        session.createProducer(queue).send(leapDay);

        expectQueued(queue);
        assertThat(operator().queue(queue.getPhysicalName()).get("scheduled").asInt())
                .isOne();
    }

    @Test
    void aScheduleThatMakesNoSenseIsRefusedByName() throws Exception {
        Session session = session();
        Message message = session.createTextMessage("never");
        message.setStringProperty("x-deliver-at", "noon");

        assertThatThrownBy(() -> session.createProducer(queue).send(message))
                .isInstanceOf(JMSException.class)
                .hasMessageContaining("x-deliver-at");
        expectQueued(queue);
    }
}
