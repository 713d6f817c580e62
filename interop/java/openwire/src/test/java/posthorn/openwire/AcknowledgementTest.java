package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where there are more messages than the prefetch, a broker that miscounts acknowledgements stalls. */
class AcknowledgementTest extends OpenWireTestBase {
    private static final String PREFETCH_10 = "jms.prefetchPolicy.all=10";

    @ParameterizedTest
    @ValueSource(strings = {"jms.optimizeAcknowledge=false", "jms.optimizeAcknowledge=true", "jms.sendAcksAsync=false"})
    void automaticAcknowledgementConsumesWhatWasReceived(String option) throws Exception {
        send(queue, numbers(0, 50));

        try (Session session = session(AUTO_ACKNOWLEDGE, PREFETCH_10, option)) {
            assertThat(take(session.createConsumer(queue), 45)).containsExactly(numbers(0, 45));
        }

        expectCounts(queue, 5, 0);
        expectQueued(queue, numbers(45, 50));
    }

    @Test
    void dupsOkAcknowledgesASubscriptionInBatches() throws Exception {
        String clientId = "jms.clientID=" + uniqueName();
        try (Connection connection = connect(clientId, PREFETCH_10)) {
            MessageConsumer subscriber =
                    session(connection, DUPS_OK_ACKNOWLEDGE).createDurableSubscriber(topic, "all");
            send(topic, numbers(0, 50));
            assertThat(take(subscriber, 43)).containsExactly(numbers(0, 43));
        }

        expectOnly(session(clientId, PULL).createDurableSubscriber(topic, "all"), numbers(43, 50));
    }

    @Test
    void dupsOkConsumesAQueue() throws Exception {
        send(queue, numbers(0, 30));

        MessageConsumer consumer = session(DUPS_OK_ACKNOWLEDGE, PREFETCH_10).createConsumer(queue);

        assertThat(take(consumer, 30)).containsExactly(numbers(0, 30));
        expectCounts(queue, 0, 0);
    }

    @Test
    void aClientAcknowledgementCoversAllReceivedSoFar() throws Exception {
        send(queue, numbers(0, 50));

        try (Connection connection = connect(PREFETCH_10)) {
            MessageConsumer consumer = session(connection, CLIENT_ACKNOWLEDGE).createConsumer(queue);
            take(consumer, 34);
            next(consumer).acknowledge();
            take(consumer, 5);
        }

        expectQueued(queue, numbers(35, 50));
    }

    @Test
    void anIndividualAcknowledgementCoversOneMessage() throws Exception {
        send(queue, "a", "b", "c", "d");

        try (Connection connection = connect()) {
            MessageConsumer consumer =
                    session(connection, INDIVIDUAL_ACKNOWLEDGE).createConsumer(queue);
            Message[] received = {next(consumer), next(consumer), next(consumer), next(consumer)};
            received[3].acknowledge();
            received[1].acknowledge();
        }

        expectQueued(queue, "a", "c");
    }

    @Test
    void aTransactionMayReceiveMoreThanThePrefetch() throws Exception {
        send(queue, numbers(0, 50));
        Session session = session(SESSION_TRANSACTED, PREFETCH_10);

        assertThat(take(session.createConsumer(queue), 50)).containsExactly(numbers(0, 50));
        expectCounts(queue, 0, 50);

        session.commit();
        expectCounts(queue, 0, 0);
    }

    @Test
    void aTransactionsSendsAppearOnlyIfItCommits() throws Exception {
        Session session = session(SESSION_TRANSACTED, "jms.alwaysSyncSend=true");
        send(session, queue, "rolled back");
        session.rollback();
        send(session, queue, "a", "b");
        expectQueued(queue);

        session.commit();

        expectQueued(queue, "a", "b");
    }

    @Test
    void aConsumerClosedInATransactionStillCommits() throws Exception {
        send(queue, "a", "b");
        Session session = session(SESSION_TRANSACTED);
        try (MessageConsumer consumer = session.createConsumer(queue)) {
            next(consumer);
        }

        session.commit();

        expectQueued(queue, "b");
    }

    @Test
    void aListenerGetsEveryMessageInOrder() throws Exception {
        var received = new LinkedBlockingQueue<Message>();
        session(PREFETCH_10).createConsumer(queue).setMessageListener(received::add);

        send(queue, numbers(0, 50));

        for (String number : numbers(0, 50)) {
            assertThat(text(next(received))).isEqualTo(number);
        }
        expectCounts(queue, 0, 0);
    }
}
