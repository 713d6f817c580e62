import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Producers and consumers on one queue or topic, each with a connection of its own. */
final class Run {
    private static final int MOST_IN_FLIGHT = 2000;
    private static final long POLL_MS = 10;

    private final Options options;
    private final Ledger ledger;
    /** Counts deliveries, so a message to a topic takes room for each subscriber. */
    private final Semaphore room;

    private final List<Connection> connections = new ArrayList<>();
    private final List<Receiver> receivers = new ArrayList<>();
    private final List<Thread> producers = new ArrayList<>();
    private volatile boolean sending = true;
    private volatile Exception failure;

    Run(Options options) {
        this.options = options;
        ledger = new Ledger(options);
        room = new Semaphore(MOST_IN_FLIGHT * options.consumers());
    }

    /** Returns the line of JSON. After a fault it closes nothing, since that can hang: the process must be ended. */
    String perform() throws Exception {
        for (int number = 0; number < options.consumers(); number++) addConsumer(number);
        for (int number = 0; number < options.producers(); number++) addProducer(number);
        producers.forEach(Thread::start);

        var meter = new Meter(ledger, options.brokerPid());
        Thread.sleep(Math.round(options.warmupSeconds() * 1000));
        meter.measureFor(options.seconds());
        sending = false;
        if (!drain()) return meter.report(false);

        for (Connection connection : connections) connection.stop();
        for (Receiver receiver : receivers) receiver.acknowledge();
        closeConnections();
        // Whatever the queue still holds would be delivered a second time.
        if (!options.topic()) ledger.duplicates += countWaiting();
        closeConnections();
        if (failure != null) throw failure;
        return meter.report(ledger.balances());
    }

    private void fail(Exception error) {
        failure = error;
    }

    private Session openSession() throws JMSException {
        Connection connection = options.client().connect(options);
        connections.add(connection);
        connection.setExceptionListener(this::fail);
        connection.start();
        int acknowledgement = options.tuned() ? Session.CLIENT_ACKNOWLEDGE : Session.AUTO_ACKNOWLEDGE;
        return connection.createSession(options.transacted(), acknowledgement);
    }

    private Destination destinationIn(Session session) throws JMSException {
        return options.topic() ? session.createTopic(options.destination()) : session.createQueue(options.destination());
    }

    private void closeConnections() throws JMSException {
        for (Connection connection : connections) connection.close();
        connections.clear();
    }

    private int countWaiting() throws JMSException {
        Session session = openSession();
        Enumeration<?> waiting = session.createBrowser(session.createQueue(options.destination())).getEnumeration();
        return Collections.list(waiting).size();
    }

    private void addConsumer(int number) throws JMSException {
        Session session = openSession();
        var receiver = new Receiver(options, ledger, session, room, number, this::fail);
        session.createConsumer(destinationIn(session)).setMessageListener(receiver);
        receivers.add(receiver);
    }

    private void addProducer(int number) throws JMSException {
        Session session = openSession();
        var sender = new Sender(options, ledger, session, destinationIn(session), number, this::fail);
        producers.add(new Thread(() -> produce(sender)));
    }

    private void produce(Sender sender) {
        int batch = Math.max(options.transaction(), 1);
        try {
            while (sending) {
                if (room.tryAcquire(batch * options.consumers(), POLL_MS, TimeUnit.MILLISECONDS)) sender.send(batch);
            }
        } catch (JMSException | InterruptedException error) {
            fail(error);
        }
    }

    /** Waits for every message and confirm, and returns false if none comes within the timeout. */
    private boolean drain() throws Exception {
        long answers = 0;
        long progressNanos = System.nanoTime();
        while (producers.stream().anyMatch(Thread::isAlive) || ledger.lost() > 0 || ledger.unconfirmed() > 0) {
            if (failure != null) throw failure;
            if (ledger.received + ledger.confirmed.get() > answers) {
                answers = ledger.received + ledger.confirmed.get();
                progressNanos = System.nanoTime();
            }
            if (System.nanoTime() - progressNanos > options.timeoutSeconds() * 1e9) return false;
            Thread.sleep(POLL_MS);
        }
        return true;
    }
}
