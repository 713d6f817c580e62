package posthorn.jms;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Destination;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.TransactionRolledBackRuntimeException;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.apache.qpid.jms.JmsTemporaryQueue;
import org.junit.jupiter.api.Test;
import posthorn.support.Wire;

class TransactionTest extends JmsTestBase {
    private final JMSContext transaction = connect(SESSION_TRANSACTED);
    private final Queue output = new JmsQueue(uniqueName());

    @Test
    void sendsToSeveralDestinationsAppearOnlyAtCommit() throws Exception {
        JMSConsumer consumer = transaction.createContext(AUTO_ACKNOWLEDGE).createConsumer(queue);
        JMSConsumer subscriber = connect().createConsumer(topic);
        send(transaction, queue, "a", "b");
        send(transaction, topic, "c");
        expectNothing(consumer);
        expectNothing(subscriber);

        transaction.commit();

        expectOnly(consumer, "a", "b");
        expectOnly(subscriber, "c");
    }

    @Test
    void rollbackDropsOnlyItsOwnSends() throws Exception {
        send(transaction, queue, "dropped");
        transaction.rollback();
        send(transaction, queue, "kept");
        transaction.commit();

        expectQueued(queue, "kept");
    }

    @Test
    void anEmptyTransactionCommitsAndRollsBack() throws Exception {
        transaction.commit();
        transaction.rollback();
        send(transaction, queue, "a");
        transaction.commit();

        expectQueued(queue, "a");
    }

    @Test
    void rollbackReturnsMessagesInOrderAndCountsOnlyThoseReceived() throws Exception {
        send(queue, numbers(0, 10));
        JMSConsumer consumer = transaction.createConsumer(queue);
        take(consumer, 3);

        transaction.rollback();

        for (int i = 0; i < 10; i++) {
            Message message = next(consumer);
            assertThat(text(message)).isEqualTo(String.valueOf(i));
            assertThat(deliveryCount(message)).isEqualTo(i < 3 ? 2 : 1);
        }
    }

    @Test
    void aSubscriberGetsARolledBackMessageAgain() throws Exception {
        JMSConsumer subscriber = transaction.createConsumer(topic);
        send(topic, "a");
        next(subscriber);

        transaction.rollback();

        assertThat(next(subscriber).getJMSRedelivered()).isTrue();
        transaction.commit();
        expectNothing(subscriber);
    }

    @Test
    void receivingAndSendingCommitTogether() throws Exception {
        send(queue, "first", "second");
        next(transaction.createConsumer(queue));
        send(transaction, output, "result");

        transaction.commit();
        transaction.close();

        expectQueued(queue, "second");
        expectQueued(output, "result");
    }

    @Test
    void closingTheSessionRollsBack() throws Exception {
        send(queue, "input");
        next(transaction.createConsumer(queue));
        send(transaction, output, "result");

        transaction.close();

        expectQueued(queue, "input");
        expectQueued(output);
    }

    @Test
    void losingTheConnectionRollsBack() throws Exception {
        send(queue, "input");
        try (var wire = new Wire(url())) {
            JMSContext doomed = connect(new JmsConnectionFactory(wire.url()), SESSION_TRANSACTED);
            JMSConsumer consumer = doomed.createConsumer(queue);
            next(consumer);
            send(doomed, output, "result");
            expectNothing(consumer);
        }

        assertThat(deliveryCount(next(connect().createConsumer(queue)))).isEqualTo(2);
        expectQueued(output);
    }

    @Test
    void aReceiveCommitsAfterItsConsumerCloses() throws Exception {
        send(queue, "a", "b");
        try (JMSConsumer consumer = transaction.createConsumer(queue)) {
            next(consumer);
        }

        transaction.commit();

        expectQueued(queue, "b");
    }

    @Test
    void sessionsOfOneConnectionHaveSeparateTransactions() throws Exception {
        try (JMSContext sibling = transaction.createContext(SESSION_TRANSACTED)) {
            send(transaction, queue, "dropped");
            send(sibling, queue, "kept");
            transaction.rollback();
            sibling.commit();
        }

        expectQueued(queue, "kept");
    }

    @Test
    void aTransactionMayBeLargerThanAnyCreditWindow() throws Exception {
        send(transaction, queue, numbers(0, 5000));
        transaction.commit();

        expectOnly(transaction.createConsumer(queue), numbers(0, 5000));
        transaction.commit();
        transaction.close();

        expectQueued(queue);
    }

    @Test
    @PosthornOnly
    void aCommitFailsWholeIfOneOfItsSendsWasRefused() throws Exception {
        JMSContext owner = connect();
        Destination gone = new JmsTemporaryQueue(owner.createTemporaryQueue().getQueueName());
        owner.close();
        send(transaction, queue, "dropped");
        send(transaction, gone, "refused");

        assertThatThrownBy(transaction::commit).isInstanceOf(TransactionRolledBackRuntimeException.class);

        send(transaction, queue, "kept");
        transaction.commit();
        expectQueued(queue, "kept");
    }
}
