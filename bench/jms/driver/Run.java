import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQQueue;

/** Producers and one consumer on one queue, each with a connection of its own and the client's default settings. */
final class Run {
    private static final int MOST_IN_FLIGHT = 2000;
    /** Room is given back in lots, so that a waiting producer is not woken for every message. */
    private static final int ROOM_LOT = 100;

    private static final long POLL_MS = 10;

    private final Options options;
    private final Queue queue;
    private final Ledger ledger;
    private final Semaphore room = new Semaphore(MOST_IN_FLIGHT);
    private final List<Connection> connections = new ArrayList<>();
    private final List<Thread> producers = new ArrayList<>();
    private long deliveries;
    private volatile boolean sending = true;
    private volatile Exception failure;

    Run(Options options) {
        this.options = options;
        queue = new ActiveMQQueue(options.queue());
        ledger = new Ledger(options);
    }

    /** Returns the line of JSON. After a fault it closes nothing, since that can hang: the process must be ended. */
    String perform() throws Exception {
        Session consuming = openSession();
        consuming.createConsumer(queue).setMessageListener(message -> consume(consuming, message));
        for (int number = 0; number < options.producers(); number++) addProducer(number);
        producers.forEach(Thread::start);

        var meter = new Meter(ledger, options.brokerPid());
        Thread.sleep(Math.round(options.warmupSeconds() * 1000));
        meter.measureFor(options.seconds());
        sending = false;
        if (!drain()) return meter.report(false);

        closeConnections();
        // Whatever the queue still holds would be delivered a second time.
        ledger.duplicates += countWaiting();
        closeConnections();
        if (failure != null) throw failure;
        return meter.report(ledger.balances());
    }

    private Session openSession() throws JMSException {
        Connection connection = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + options.port()).createConnection();
        connections.add(connection);
        connection.setExceptionListener(error -> failure = error);
        connection.start();
        return connection.createSession(options.transacted(), Session.AUTO_ACKNOWLEDGE);
    }

    private void closeConnections() throws JMSException {
        for (Connection connection : connections) connection.close();
        connections.clear();
    }

    private int countWaiting() throws JMSException {
        Enumeration<?> waiting = openSession().createBrowser(queue).getEnumeration();
        return Collections.list(waiting).size();
    }

    private void addProducer(int number) throws JMSException {
        Session session = openSession();
        MessageProducer producer = session.createProducer(queue);
        producer.setDeliveryMode(options.durable() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        producers.add(new Thread(() -> {
            try {
                produce(session, producer, number);
            } catch (JMSException | InterruptedException error) {
                failure = error;
            }
        }));
    }

    private void produce(Session session, MessageProducer producer, int number)
            throws JMSException, InterruptedException {
        int batch = Math.max(options.transaction(), 1);
        int sequence = 0;
        while (sending) {
            if (!room.tryAcquire(batch, POLL_MS, TimeUnit.MILLISECONDS)) continue;
            for (int i = 0; i < batch; i++) {
                BytesMessage message = session.createBytesMessage();
                message.writeBytes(ledger.nextBody(number, sequence++));
                producer.send(message);
            }
            if (options.transacted()) session.commit();
            ledger.confirmed.addAndGet(batch);
        }
    }

    private void consume(Session session, Message message) {
        try {
            deliveries++;
            byte[] body = new byte[(int) ((BytesMessage) message).getBodyLength()];
            ((BytesMessage) message).readBytes(body);
            if (options.transacted() && deliveries % options.transaction() == 0) session.commit();
            ledger.check(body);
            if (deliveries % ROOM_LOT == 0) room.release(ROOM_LOT);
        } catch (JMSException | RuntimeException error) {
            failure = error;
        }
    }

    /** Waits for every message, and returns false if none comes within the timeout. */
    private boolean drain() throws Exception {
        long received = ledger.received;
        long progressNanos = System.nanoTime();
        while (producers.stream().anyMatch(Thread::isAlive) || ledger.lost() > 0) {
            if (failure != null) throw failure;
            if (ledger.received > received) {
                received = ledger.received;
                progressNanos = System.nanoTime();
            }
            if (System.nanoTime() - progressNanos > options.timeoutSeconds() * 1e9) return false;
            Thread.sleep(POLL_MS);
        }
        return true;
    }
}
