package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.DestinationInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The client refuses to send to another's temporary destination until an advisory has told it of one. */
class TemporaryDestinationTest extends OpenWireTestBase {
    private static Destination create(Session session, String kind) throws JMSException {
        return kind.equals("queue") ? session.createTemporaryQueue() : session.createTemporaryTopic();
    }

    /** Passes over the advisories about other tests' destinations. */
    private static DestinationInfo nextAdvisory(MessageConsumer advisories, Destination subject) throws JMSException {
        while (true) {
            var info = (DestinationInfo) ((ActiveMQMessage) next(advisories)).getDataStructure();
            if (info.getDestination().equals(subject)) {
                return info;
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "topic"})
    void aResponderRepliesToADestinationThatWasMadeAMomentAgo(String kind) throws Exception {
        Session responder = session();
        MessageConsumer requests = responder.createConsumer(queue);
        Session requester = session();

        for (String number : numbers(0, 20)) {
            Destination replyTo = create(requester, kind);
            MessageConsumer replies = requester.createConsumer(replyTo);
            Message request = requester.createMessage();
            request.setJMSReplyTo(replyTo);
            requester.createProducer(queue).send(request);

            send(responder, next(requests).getJMSReplyTo(), number);

            assertThat(text(next(replies))).isEqualTo(number);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "topic"})
    void aNewConnectionHearsOfThoseThatExist(String kind) throws Exception {
        var temporary = (ActiveMQDestination) create(session(), kind);

        ActiveMQConnection latecomer = connect();

        eventually(() -> assertThat(latecomer.isDeleted(temporary)).isFalse());
    }

    @Test
    void advisoriesAnnounceCreationAndDeletion() throws Exception {
        MessageConsumer advisories = session().createConsumer(AdvisorySupport.TEMP_QUEUE_ADVISORY_TOPIC);

        TemporaryQueue temporary = session().createTemporaryQueue();
        assertThat(nextAdvisory(advisories, temporary).isAddOperation()).isTrue();

        temporary.delete();
        assertThat(nextAdvisory(advisories, temporary).isRemoveOperation()).isTrue();
    }

    @Test
    void advisoriesGoOnPastTheirPrefetch() throws Exception {
        ActiveMQConnection watcher = connect();
        Session session = session();
        for (int count = 0; count < 600; count++) {
            session.createTemporaryQueue().delete();
        }

        var last = (ActiveMQDestination) session.createTemporaryQueue();

        eventually(() -> assertThat(watcher.isDeleted(last)).isFalse());
    }

    @Test
    void aTemporaryQueueEndsWithItsConnection() throws Exception {
        Connection owner = connect();
        var temporary = (ActiveMQDestination) session(owner, AUTO_ACKNOWLEDGE).createTemporaryQueue();
        ActiveMQConnection watcher = connect();
        eventually(() -> assertThat(watcher.isDeleted(temporary)).isFalse());

        owner.close();

        eventually(() -> assertThat(watcher.isDeleted(temporary)).isTrue());
    }

    @Test
    void withoutAdvisoriesTheBrokerDecidesWhetherOneExists() throws Exception {
        Session owner = session(PULL);
        TemporaryQueue temporary = owner.createTemporaryQueue();
        Session sender = session("jms.watchTopicAdvisories=false");

        send(sender, temporary, "in time");
        try (MessageConsumer consumer = owner.createConsumer(temporary)) {
            expectOnly(consumer, "in time");
        }
        temporary.delete();

        assertThatThrownBy(() -> send(sender, temporary, "too late")).isInstanceOf(InvalidDestinationException.class);
    }
}
