package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/** Gives each test destinations of its own, and closes the connections that it opens. */
abstract class OpenWireTestBase {
    static final long PATIENCE_MS = 20_000;

    /** With no prefetch each receive asks the broker, so that "nothing more" needs no waiting. */
    static final String PULL = "jms.prefetchPolicy.all=0";

    /** By default the client waits a second before it redelivers. */
    static final String REDELIVER_AT_ONCE =
            "jms.redeliveryPolicy.initialRedeliveryDelay=0&jms.redeliveryPolicy.redeliveryDelay=0";

    final ActiveMQQueue queue = new ActiveMQQueue(uniqueName());
    final ActiveMQTopic topic = new ActiveMQTopic(uniqueName());
    private final List<Connection> opened = new CopyOnWriteArrayList<>();

    interface Work {
        void run() throws Exception;
    }

    static String uniqueName() {
        return "openwire-" + UUID.randomUUID();
    }

    String url() {
        return System.getenv("OPENWIRE_URL");
    }

    String url(String... options) {
        return options.length == 0 ? url() : url() + "?" + String.join("&", options);
    }

    Operator operator() {
        return new Operator(url());
    }

    <C extends Connection> C started(C connection) throws JMSException {
        opened.add(connection);
        connection.start();
        return connection;
    }

    ActiveMQConnection connectTo(String url) throws JMSException {
        return started((ActiveMQConnection) new ActiveMQConnectionFactory(url).createConnection());
    }

    ActiveMQConnection connect(String... options) throws JMSException {
        return connectTo(url(options));
    }

    Session session(String... options) throws JMSException {
        return session(AUTO_ACKNOWLEDGE, options);
    }

    Session session(int mode, String... options) throws JMSException {
        return session(connect(options), mode);
    }

    static Session session(Connection connection, int mode) throws JMSException {
        return connection.createSession(mode == Session.SESSION_TRANSACTED, mode);
    }

    @AfterEach
    void closeConnections() throws JMSException {
        for (Connection connection : opened) {
            if (connection instanceof ActiveMQConnection cut && cut.isTransportFailed()) {
                continue;
            }
            connection.close();
        }
    }

    /** Sends persistent text messages on a connection of their own. The broker has confirmed them on return. */
    void send(Destination destination, String... texts) throws JMSException {
        try (Connection connection = connect()) {
            send(session(connection, AUTO_ACKNOWLEDGE), destination, texts);
        }
    }

    static void send(Session session, Destination destination, String... texts) throws JMSException {
        try (MessageProducer producer = session.createProducer(destination)) {
            for (String text : texts) {
                producer.send(session.createTextMessage(text));
            }
        }
    }

    static String[] numbers(int from, int until) {
        return IntStream.range(from, until).mapToObj(String::valueOf).toArray(String[]::new);
    }

    static Message next(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE_MS);
        assertThat(message).as("the next message").isNotNull();
        return message;
    }

    static <T> T next(BlockingQueue<T> events) throws InterruptedException {
        T event = events.poll(PATIENCE_MS, TimeUnit.MILLISECONDS);
        assertThat(event).as("the next event").isNotNull();
        return event;
    }

    static String text(Message message) throws JMSException {
        return ((TextMessage) message).getText();
    }

    static int deliveryCount(Message message) throws JMSException {
        return message.getIntProperty("JMSXDeliveryCount");
    }

    static List<String> take(MessageConsumer consumer, int count) throws JMSException {
        List<String> texts = new ArrayList<>();
        while (texts.size() < count) {
            texts.add(text(next(consumer)));
        }
        return texts;
    }

    /** These come next, and then nothing. The consumer must be one that pulls. */
    static void expectOnly(MessageConsumer puller, String... texts) throws JMSException {
        assertThat(take(puller, texts.length)).containsExactly(texts);
        assertThat(puller.receiveNoWait()).as("a further message").isNull();
    }

    /** Empties the queue, which must offer just these. */
    void expectQueued(Queue source, String... texts) throws JMSException {
        try (Connection connection = connect(PULL)) {
            expectOnly(session(connection, AUTO_ACKNOWLEDGE).createConsumer(source), texts);
        }
    }

    /** Waits until the broker's own figures for the queue are these. */
    void expectCounts(ActiveMQQueue source, int ready, int unacknowledged) {
        eventually(() -> assertThat(operator().counts(source.getPhysicalName()))
                .isEqualTo(new Operator.Counts(ready, unacknowledged)));
    }

    ActiveMQQueue deadLetters() {
        return new ActiveMQQueue("dlq." + queue.getPhysicalName());
    }

    /** For what the broker tells no client about. */
    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMillis(PATIENCE_MS))
                .dontCatchUncaughtExceptions()
                .untilAsserted(assertion);
    }

    static Future<Void> inBackground(Work work) {
        var task = new FutureTask<Void>(() -> {
            work.run();
            return null;
        });
        new Thread(task).start();
        return task;
    }
}
