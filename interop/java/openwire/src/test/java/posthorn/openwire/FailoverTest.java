package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TransactionRolledBackException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.transaction.xa.XAException;
import javax.transaction.xa.Xid;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;
import posthorn.support.Wire;

/** A {@code failover:} client carries on by itself when the broker is killed with SIGKILL and comes back. */
class FailoverTest extends OwnBrokerTestBase {
    private static final int MESSAGES = 1000;
    private static final int KILLS = 3;

    /** Read at the end by a plain client. A failover client would hide a message that was stored twice. */
    private final ActiveMQQueue record = new ActiveMQQueue(uniqueName());

    private Connection failover(String... urls) throws JMSException {
        String options = "?randomize=false&maxReconnectDelay=50&jms.prefetchPolicy.all=50&" + REDELIVER_AT_ONCE;
        return connectTo("failover:(" + String.join(",", urls) + ")" + options);
    }

    /** Each kill is set off by the traffic, which goes on meanwhile, so that it falls anywhere in a request. */
    private final class Killer {
        private Future<Void> restart = inBackground(() -> {});
        private int kills;

        void noteProgress(int messages) throws Exception {
            if (kills < KILLS && messages >= (kills + 1) * MESSAGES / (KILLS + 2)) {
                restart.get();
                restart = inBackground(broker::killAndRestart);
                kills++;
            }
        }

        void finish() throws Exception {
            restart.get();
            assertThat(kills).isEqualTo(KILLS);
        }
    }

    private void expectRecordOfEveryMessage() throws JMSException {
        expectCounts(record, MESSAGES, 0);
        assertThat(take(session().createConsumer(record), MESSAGES)).containsExactly(numbers(0, MESSAGES));
        expectCounts(queue, 0, 0);
    }

    @Test
    void plainSendsAndReceivesGoOnThroughThreeKills() throws Exception {
        MessageConsumer consumer = session(failover(url()), AUTO_ACKNOWLEDGE).createConsumer(queue);
        List<String> received = new ArrayList<>();
        var receiving = inBackground(() -> received.addAll(take(consumer, MESSAGES)));
        Session session = session(failover(url()), AUTO_ACKNOWLEDGE);
        MessageProducer producer =
                session.createProducer(new ActiveMQQueue(queue.getPhysicalName() + "," + record.getPhysicalName()));
        var killer = new Killer();

        for (int number = 0; number < MESSAGES; number++) {
            producer.send(session.createTextMessage(String.valueOf(number)));
            killer.noteProgress(number);
        }
        killer.finish();
        receiving.get();

        assertThat(received).containsExactly(numbers(0, MESSAGES));
        expectRecordOfEveryMessage();
    }

    @Test
    void transactionsMoveEachMessageOnceThroughThreeKills() throws Exception {
        send(queue, numbers(0, MESSAGES));
        Session session = session(failover(url()), SESSION_TRANSACTED);
        MessageConsumer consumer = session.createConsumer(queue);
        MessageProducer producer = session.createProducer(record);
        var killer = new Killer();

        // The last message is known by its number: a commit that is reported as rolled back may have happened.
        int committed = -1;
        while (committed < MESSAGES - 1) {
            int number;
            do {
                number = Integer.parseInt(text(next(consumer)));
                producer.send(session.createTextMessage(String.valueOf(number)));
            } while (number % 5 != 4);
            try {
                session.commit();
                committed = number;
            } catch (TransactionRolledBackException interrupted) {
                continue;
            }
            killer.noteProgress(committed);
        }
        killer.finish();

        expectRecordOfEveryMessage();
    }

    @Test
    void aSendWhoseConfirmationWasLostIsStoredOnce() throws Exception {
        try (var wire = new Wire(url())) {
            Session session = session(failover(wire.url(), url()), AUTO_ACKNOWLEDGE);
            MessageProducer producer = session.createProducer(queue);
            wire.loseAnswers();
            var sending = inBackground(() -> producer.send(session.createTextMessage("once")));
            // Consumed too, so that the broker cannot know the repeat by a message that it still holds.
            expectQueued(queue, "once");
            send(record, "a later confirmation means that the acknowledgement is on disk");
            assertThat(sending).isNotDone();

            broker.killAndRestart();

            sending.get();
            producer.send(session.createTextMessage("next"));
        }
        expectQueued(queue, "next");
    }

    @Test
    void aCommitWhoseAnswerWasLostIsNotDoneTwice() throws Exception {
        send(queue, "first");
        try (var wire = new Wire(url())) {
            Session session = session(failover(wire.url(), url()), SESSION_TRANSACTED);
            MessageConsumer consumer = session.createConsumer(queue);
            MessageProducer producer = session.createProducer(record);
            producer.send(session.createTextMessage(text(next(consumer))));
            wire.loseAnswers();
            var committing = inBackground(session::commit);
            expectQueued(record, "first");
            send(queue, "second");

            broker.killAndRestart();

            assertThatThrownBy(committing::get).hasCauseInstanceOf(TransactionRolledBackException.class);
            producer.send(session.createTextMessage(text(next(consumer))));
            session.commit();
        }
        expectQueued(record, "second");
        expectCounts(queue, 0, 0);
    }

    @Test
    void aBranchThatIsReplayedWithoutItsAcknowledgementIsRolledBack() throws Exception {
        send(queue, "order");
        XaClient client = XaClient.openAt(this, "failover:(" + url() + ")?maxReconnectDelay=50");
        Xid xid = client.move(queue, record);

        broker.killAndRestart();

        XaClient.expectError(XAException.XA_RBROLLBACK, () -> client.resource().prepare(xid));
        expectQueued(record);
    }

    @Test
    void subscriptionsTemporariesPrefetchesAndOpenTransactionsAreRestored() throws Exception {
        Connection connection = connectTo("failover:(" + url() + ")?maxReconnectDelay=50&jms.clientID=survivor");
        Session session = session(connection, AUTO_ACKNOWLEDGE);
        MessageConsumer subscriber = session.createDurableSubscriber(topic, "all");
        TemporaryQueue temporary = session.createTemporaryQueue();
        MessageConsumer replies = session.createConsumer(temporary);
        MessageConsumer idle = session.createConsumer(queue);
        Session transacted = session(connection, SESSION_TRANSACTED);
        MessageProducer producer = transacted.createProducer(record);
        producer.send(transacted.createTextMessage("before"));
        send(session, topic, "before");
        send(session, queue, numbers(0, 20));
        expectCounts(queue, 0, 20);

        broker.killAndRestart();

        producer.send(transacted.createTextMessage("after"));
        transacted.commit();
        send(session, topic, "after");
        send(session, temporary, "reply");
        expectQueued(record, "before", "after");
        assertThat(take(subscriber, 2)).containsExactly("before", "after");
        assertThat(text(next(replies))).isEqualTo("reply");
        assertThat(take(idle, 20)).containsExactly(numbers(0, 20));
    }

    @Test
    void aClientThatComesBackTakesOverFromItsHalfOpenSocket() throws Exception {
        send(queue, "held");
        try (var wire = new Wire(url())) {
            String both = "failover:(" + wire.url() + "," + url() + ")?randomize=false&jms.clientID=survivor";
            Session session = session(connectTo(both), CLIENT_ACKNOWLEDGE);
            MessageConsumer consumer = session.createConsumer(queue);
            expectCounts(queue, 0, 1);

            wire.cutClientOnly();

            send(session, queue, "later");
            assertThat(take(consumer, 2)).containsExactly("held", "later");
        }
    }
}
