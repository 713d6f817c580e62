import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** One consumer. It checks each message, and gives the producers room for another. */
final class Receiver implements MessageListener {
    /** Room is given back in lots, so that a waiting producer is not woken for every message. */
    private static final int ROOM_LOT = 100;

    private static final int ACKNOWLEDGE_EVERY = 100;

    private final Options options;
    private final Ledger ledger;
    private final Session session;
    private final Semaphore room;
    private final int number;
    private final Consumer<Exception> onFailure;
    private long deliveries;
    private volatile Message unacknowledged;

    Receiver(Options options, Ledger ledger, Session session, Semaphore room, int number, Consumer<Exception> onFailure) {
        this.options = options;
        this.ledger = ledger;
        this.session = session;
        this.room = room;
        this.number = number;
        this.onFailure = onFailure;
    }

    @Override
    public void onMessage(Message message) {
        try {
            deliveries++;
            byte[] body = new byte[(int) ((BytesMessage) message).getBodyLength()];
            ((BytesMessage) message).readBytes(body);
            if (options.transacted() && deliveries % options.transaction() == 0) session.commit();
            if (options.tuned()) unacknowledged = message;
            if (deliveries % ACKNOWLEDGE_EVERY == 0) acknowledge();
            ledger.check(number, body);
            if (deliveries % ROOM_LOT == 0) room.release(ROOM_LOT);
        } catch (JMSException | RuntimeException error) {
            onFailure.accept(error);
        }
    }

    void acknowledge() throws JMSException {
        if (unacknowledged != null) unacknowledged.acknowledge();
        unacknowledged = null;
    }
}
