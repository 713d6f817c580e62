import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** One producer: its pace, its window of unconfirmed sends, and its transactions. */
final class Sender {
    private final Options options;
    private final Ledger ledger;
    private final Session session;
    private final MessageProducer producer;
    private final int number;
    private final Consumer<Exception> onFailure;
    private final Semaphore window;
    private long firstNanos;
    private int sequence;

    Sender(Options options, Ledger ledger, Session session, Destination to, int number, Consumer<Exception> onFailure)
            throws JMSException {
        this.options = options;
        this.ledger = ledger;
        this.session = session;
        this.number = number;
        this.onFailure = onFailure;
        window = new Semaphore(options.window());
        producer = session.createProducer(to);
        producer.setDeliveryMode(options.durable() ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        producer.setDisableMessageID(options.tuned());
        producer.setDisableMessageTimestamp(options.tuned());
    }

    /** Sends one message, or one transaction's worth. */
    void send(int count) throws JMSException, InterruptedException {
        if (options.sendsAhead()) {
            sendAhead();
            return;
        }
        for (int i = 0; i < count; i++) {
            long sentNanos = awaitDueTime();
            producer.send(nextMessage(sentNanos));
            if (options.durable() && !options.transacted()) ledger.timeConfirm(sentNanos);
        }
        if (options.transacted()) session.commit();
        ledger.confirmed.addAndGet(count);
    }

    private void sendAhead() throws JMSException, InterruptedException {
        window.acquire();
        long sentNanos = awaitDueTime();
        options.client().sendAhead(producer, nextMessage(sentNanos), new CompletionListener() {
            @Override
            public void onCompletion(Message message) {
                ledger.timeConfirm(sentNanos);
                ledger.confirmed.incrementAndGet();
                window.release();
            }

            @Override
            public void onException(Message message, Exception error) {
                onFailure.accept(error);
            }
        });
    }

    /** At a fixed rate, a message counts as sent when it was due, however late the producer is. */
    private long awaitDueTime() {
        if (options.rate() == 0) return System.nanoTime();
        if (sequence == 0) firstNanos = System.nanoTime();
        long dueNanos = firstNanos + Math.round(sequence * 1e9 * options.producers() / options.rate());
        while (System.nanoTime() < dueNanos) LockSupport.parkNanos(dueNanos - System.nanoTime());
        return dueNanos;
    }

    private Message nextMessage(long sentNanos) throws JMSException {
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(ledger.nextBody(number, sequence++, sentNanos));
        return message;
    }
}
