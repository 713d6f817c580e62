package posthorn.jms;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSProducer;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.JmsQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import posthorn.support.BrokerProcess;

/** What was confirmed before a SIGKILL is there after it. */
class CrashTest extends JmsTestBase {
    private BrokerProcess broker;

    @BeforeEach
    void startBroker(@TempDir Path data) throws Exception {
        broker = new BrokerProcess(data);
        broker.start();
    }

    @Override
    String url() {
        return broker.url("amqp");
    }

    @Override
    @AfterEach
    void closeConnections() {
        broker.close();
        super.closeConnections();
    }

    @Test
    void everyConfirmedSendSurvivesInOrder() throws Exception {
        JMSProducer producer = connect().createProducer();
        var underWay = new CompletableFuture<Void>();
        underWay.thenRunAsync(broker::kill);
        var confirmed = new AtomicInteger();
        assertThatThrownBy(() -> {
                    while (confirmed.get() < 100_000) {
                        producer.send(queue, String.valueOf(confirmed.get()));
                        if (confirmed.incrementAndGet() == 200) {
                            underWay.complete(null);
                        }
                    }
                })
                .isInstanceOf(JMSRuntimeException.class);
        assertThat(confirmed.get()).isGreaterThanOrEqualTo(200);

        broker.killAndRestart();

        JMSConsumer consumer = connect().createConsumer(queue);
        assertThat(take(consumer, confirmed.get())).containsExactly(numbers(0, confirmed.get()));
        // The send that the kill cut off may have been stored.
        assertThat(consumer.receiveBodyNoWait(String.class)).isIn(null, String.valueOf(confirmed.get()));
        expectNothing(consumer);
    }

    @Test
    @PosthornOnly
    void acknowledgedMessagesStayGoneAndDeliveredOnesAreMarked() throws Exception {
        send(queue, "acknowledged", "delivered");
        JMSContext context = connect(CLIENT_ACKNOWLEDGE);
        JMSConsumer before = context.createConsumer(queue);
        next(before).acknowledge();
        next(before);
        // An acknowledgement has no answer, but is on disk once a later send is confirmed.
        send(context, queue, "later");

        broker.killAndRestart();

        JMSConsumer after = connect().createConsumer(queue);
        Message message = next(after);
        assertThat(text(message)).isEqualTo("delivered");
        assertThat(message.getJMSRedelivered()).isTrue();
        expectOnly(after, "later");
    }

    @Test
    void aCommittedTransactionSurvivesWholeAndAnOpenOneNotAtAll() throws Exception {
        Queue output = new JmsQueue(uniqueName());
        Queue audit = new JmsQueue(uniqueName());
        send(queue, "first", "second");
        JMSContext context = connect(SESSION_TRANSACTED);
        JMSConsumer consumer = context.createConsumer(queue);
        next(consumer);
        send(context, output, "first done");
        send(context, audit, "first noted");
        context.commit();
        next(consumer);
        send(context, output, "second done");
        send(context, audit, "second noted");
        // A round trip, so that the broker has the open transaction's work.
        expectNothing(consumer);

        broker.killAndRestart();

        expectQueued(queue, "second");
        expectQueued(output, "first done");
        expectQueued(audit, "first noted");
    }

    @Test
    @PosthornOnly
    void durableSubscriptionsKeepTheirMessagesAndFilters() throws Exception {
        JMSContext before = connectAs("auditor");
        before.createDurableConsumer(topic, "urgent", "JMSPriority > 4", true).close();
        before.createDurableConsumer(topic, "dropped").close();
        before.unsubscribe("dropped");
        connect().createSharedDurableConsumer(topic, "workers").close();
        connect().createProducer().setPriority(9).send(topic, "before");

        broker.killAndRestart();

        JMSContext after = connectAs("auditor");
        after.createProducer().setPriority(9).send(topic, "own");
        connect().createProducer().setPriority(9).send(topic, "after");
        send(topic, "routine");
        expectOnly(after.createDurableConsumer(topic, "urgent", "JMSPriority > 4", true), "before", "after");
        expectOnly(connect().createSharedDurableConsumer(topic, "workers"), "before", "own", "after", "routine");
        expectNothing(after.createDurableConsumer(topic, "dropped"));
    }

    @Test
    void prioritiesAndDelaysSurvive() throws Exception {
        JMSContext context = connect();
        context.createProducer().setDeliveryDelay(3_600_000).send(queue, "in an hour");
        context.createProducer().setPriority(1).send(queue, "low");
        context.createProducer().setPriority(8).send(queue, "high");
        context.createProducer().setPriority(0).setDeliveryDelay(1000).send(queue, "in a second");

        broker.killAndRestart();

        expectQueued(queue, "high", "low", "in a second");
    }

    @Test
    void aFailoverClientCarriesOnWithItsSubscription() throws Exception {
        var factory = new JmsConnectionFactory("failover:(" + url() + ")?failover.maxReconnectDelay=200");
        factory.setClientID("survivor");
        try (JMSContext context = connect(factory, AUTO_ACKNOWLEDGE)) {
            JMSConsumer subscriber = context.createDurableConsumer(topic, "all");
            send(context, topic, "prefetched");

            broker.killAndRestart();

            send(context, topic, "new");
            expectOnly(subscriber, "prefetched", "new");
        }
    }
}
