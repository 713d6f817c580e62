package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.junit.jupiter.api.Test;

/** Pulling, browsing, and the options that a destination's name can carry. */
class ConsumerTest extends OpenWireTestBase {
    private ActiveMQQueue queueWith(String options) {
        return new ActiveMQQueue(queue.getPhysicalName() + "?" + options);
    }

    private static List<String> browse(QueueBrowser browser) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements(); ) {
            texts.add(text((Message) messages.nextElement()));
        }
        return texts;
    }

    @Test
    void aConsumerWithNoPrefetchTakesOnlyWhatItAsksFor() throws Exception {
        MessageConsumer first = session(PULL).createConsumer(queue);
        MessageConsumer second = session(PULL).createConsumer(queue);
        send(queue, "a", "b", "c");

        assertThat(text(next(second))).isEqualTo("a");
        assertThat(text(first.receiveNoWait())).isEqualTo("b");
        assertThat(text(second.receive())).isEqualTo("c");
    }

    @Test
    void aPullThatTimesOutLeavesNoClaimBehind() throws Exception {
        MessageConsumer consumer = session(PULL).createConsumer(queue);

        assertThat(consumer.receiveNoWait()).isNull();
        assertThat(consumer.receive(50)).isNull();

        send(queue, "a");
        expectQueued(queue, "a");
    }

    @Test
    void aPullWaitsForAMessage() throws Exception {
        Session session = session(PULL);
        MessageConsumer consumer = session.createConsumer(queue);
        Message later = session.createTextMessage("later");
        later.setLongProperty("AMQ_SCHEDULED_DELAY", 200);
        session.createProducer(queue).send(later);

        assertThat(text(consumer.receive())).isEqualTo("later");
    }

    @Test
    void aBrowserShowsMoreThanItsPrefetchAndTakesNothing() throws Exception {
        send(queue, numbers(0, 40));
        QueueBrowser browser = session("jms.prefetchPolicy.all=7").createBrowser(queue);

        assertThat(browse(browser)).containsExactly(numbers(0, 40));
        assertThat(browse(browser)).containsExactly(numbers(0, 40));
        expectQueued(queue, numbers(0, 40));
    }

    @Test
    void aBrowserWithNoPrefetchShowsEverything() throws Exception {
        send(queue, "a", "b", "c");

        assertThat(browse(session(PULL).createBrowser(queue))).containsExactly("a", "b", "c");
    }

    @Test
    void aBrowserOfAnEmptyQueueEnds() throws Exception {
        assertThat(browse(session().createBrowser(queue))).isEmpty();
    }

    @Test
    void aBrowserTakesASelector() throws Exception {
        Session session = session();
        send(queue, "routine");
        session.createProducer(queue).send(session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);

        assertThat(browse(session.createBrowser(queue, "JMSPriority > 4"))).containsExactly("urgent");
    }

    @Test
    void thePrefetchOptionBoundsWhatAConsumerHolds() throws Exception {
        send(queue, numbers(0, 10));

        session().createConsumer(queueWith("consumer.prefetchSize=3"));

        expectCounts(queue, 7, 3);
        expectQueued(queue, numbers(3, 10));
    }

    @Test
    void anExclusiveConsumerGetsEverythingUntilItLeaves() throws Exception {
        MessageConsumer first = session().createConsumer(queueWith("consumer.exclusive=true"));
        MessageConsumer standby = session().createConsumer(queueWith("consumer.exclusive=true"));
        send(queue, numbers(0, 10));

        assertThat(take(first, 6)).containsExactly(numbers(0, 6));
        first.close();

        assertThat(take(standby, 4)).containsExactly(numbers(6, 10));
    }

    @Test
    void aConsumerOfHigherPriorityIsServedFirst() throws Exception {
        MessageConsumer low = session().createConsumer(queueWith("consumer.priority=1"));
        MessageConsumer high = session().createConsumer(queueWith("consumer.priority=9&consumer.prefetchSize=4"));

        send(queue, numbers(0, 6));

        assertThat(take(low, 2)).containsExactly("4", "5");
        assertThat(take(high, 4)).containsExactly(numbers(0, 4));
    }

    @Test
    void aRetroactiveConsumerGetsWhatATopicRetains() throws Exception {
        String name = "retained." + uniqueName();
        send(new ActiveMQTopic(name), "old", "latest");

        expectOnly(session(PULL).createConsumer(new ActiveMQTopic(name + "?consumer.retroactive=true")), "latest");
    }

    @Test
    void aGroupStaysWithOneConsumer() throws Exception {
        Session session = session();
        List<MessageConsumer> consumers =
                List.of(session().createConsumer(queue), session().createConsumer(queue));
        for (String group : List.of("a", "b", "b", "a", "a", "b")) {
            Message message = session.createTextMessage(group);
            message.setStringProperty("JMSXGroupID", group);
            session.createProducer(queue).send(message);
        }

        assertThat(List.of(take(consumers.get(0), 3), take(consumers.get(1), 3)))
                .containsExactlyInAnyOrder(List.of("a", "a", "a"), List.of("b", "b", "b"));
    }

    @Test
    void aCompositeSendReachesEachMember() throws Exception {
        MessageConsumer subscriber = session(PULL).createConsumer(topic);

        send(new ActiveMQQueue(queue.getPhysicalName() + "," + topic.getQualifiedName()), "both");

        expectQueued(queue, "both");
        expectOnly(subscriber, "both");
    }

    @Test
    void aCompositeConsumerTakesFromEachMember() throws Exception {
        var other = new ActiveMQQueue(uniqueName());
        send(queue, "a");
        send(other, "b");

        var both = new ActiveMQQueue(queue.getPhysicalName() + "," + other.getPhysicalName());

        assertThat(take(session().createConsumer(both), 2)).containsExactlyInAnyOrder("a", "b");
        expectCounts(queue, 0, 0);
        expectCounts(other, 0, 0);
    }

    @Test
    void wildcardsMatchOneLevelOrTheRest() throws Exception {
        String root = topic.getPhysicalName();
        MessageConsumer oneLevel = session(PULL).createConsumer(new ActiveMQTopic(root + ".*"));
        MessageConsumer theRest = session(PULL).createConsumer(new ActiveMQTopic(root + ".>"));

        send(new ActiveMQTopic(root + ".eur"), "near");
        send(new ActiveMQTopic(root + ".eur.spot"), "deep");

        expectOnly(oneLevel, "near");
        expectOnly(theRest, "near", "deep");
    }

    @Test
    void aVirtualTopicFillsEachConsumersQueue() throws Exception {
        String name = "VirtualTopic." + uniqueName();
        MessageConsumer billing = session(PULL).createConsumer(new ActiveMQQueue("Consumer.billing." + name));
        MessageConsumer audit = session(PULL).createConsumer(new ActiveMQQueue("Consumer.audit." + name));

        send(new ActiveMQTopic(name), "order");

        expectOnly(billing, "order");
        expectOnly(audit, "order");
    }
}
