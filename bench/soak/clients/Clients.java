import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;

/**
 * The soak's OpenWire connections. It reads lines of a connection's id, a command and its arguments, and writes lines
 * of an id and "done", "failed" or "message". A message is answered with a verdict. Bodies are in base64.
 */
public final class Clients {
    private final String id;
    private final ExecutorService commands = Executors.newSingleThreadExecutor();
    private final BlockingQueue<String> verdicts = new LinkedBlockingQueue<>();
    private volatile ActiveMQConnection connection;
    private Session session;
    private MessageProducer producer;

    private Clients(String id) {
        this.id = id;
    }

    public static void main(String[] args) throws Exception {
        var clients = new HashMap<String, Clients>();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            if (words[1].equals("produce") || words[1].equals("consume")) clients.put(words[0], new Clients(words[0]));
            Clients client = clients.get(words[0]);
            if (client != null) client.obey(words, () -> clients.remove(words[0]));
        }
        System.exit(0);
    }

    private void obey(String[] words, Runnable forget) throws Exception {
        switch (words[1]) {
            case "accept", "retry", "leave" -> verdicts.add(words[1]);
            case "produce", "consume" -> answer(() -> open(words));
            case "send", "commit", "rollback" -> answer(() -> send(words));
            default -> {
                if (words[1].equals("drop") && connection != null) connection.getTransport().narrow(Socket.class).close();
                forget.run();
                verdicts.add("gone");
                answer(this::close);
                commands.shutdown();
            }
        }
    }

    private void answer(Callable<String> command) {
        commands.execute(() -> {
            try {
                say("done", command.call());
            } catch (Exception error) {
                say("failed", error);
            }
        });
    }

    private String open(String[] words) throws JMSException {
        String kind = words[3];
        String name = words[4];
        boolean persistent = Boolean.parseBoolean(words[5]);
        boolean transacted = Boolean.parseBoolean(words[6]);
        String subscription = words[7];

        var factory = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + words[2]);
        // Otherwise a non-persistent send has no confirm.
        factory.setAlwaysSyncSend(!persistent);
        factory.getRedeliveryPolicy().setInitialRedeliveryDelay(0);
        connection = (ActiveMQConnection) factory.createConnection();
        connection.setExceptionListener(error -> say("failed", error));
        boolean subscribes = words[1].equals("consume") && kind.equals("topic");
        if (subscribes) connection.setClientID(subscription);
        session = connection.createSession(transacted ? Session.SESSION_TRANSACTED : Session.CLIENT_ACKNOWLEDGE);

        if (words[1].equals("produce")) {
            producer = session.createProducer(kind.equals("topic") ? session.createTopic(name) : session.createQueue(name));
            producer.setDeliveryMode(persistent ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT);
        } else if (subscribes) {
            session.createDurableSubscriber(session.createTopic(name), subscription).setMessageListener(this::take);
        } else {
            Queue queue = kind.equals("temporary") ? session.createTemporaryQueue() : session.createQueue(name);
            session.createConsumer(queue).setMessageListener(this::take);
            name = queue.getQueueName();
        }
        connection.start();
        return name;
    }

    private String send(String[] words) throws JMSException {
        for (int i = 2; i < words.length; i++) {
            BytesMessage message = session.createBytesMessage();
            message.writeBytes(Base64.getDecoder().decode(words[i]));
            producer.send(message);
        }
        if (words[1].equals("commit")) session.commit();
        if (words[1].equals("rollback")) session.rollback();
        return "";
    }

    private void take(Message message) {
        try {
            var bytes = (BytesMessage) message;
            byte[] body = new byte[(int) bytes.getBodyLength()];
            bytes.readBytes(body);
            say("message", Base64.getEncoder().encodeToString(body));
            switch (verdicts.take()) {
                case "accept" -> {
                    if (session.getTransacted()) session.commit();
                    else message.acknowledge();
                }
                case "retry" -> session.rollback();
                // It stays the answer to whatever else was prefetched.
                case "gone" -> verdicts.add("gone");
                default -> {}
            }
        } catch (JMSException | InterruptedException error) {
            say("failed", error);
        }
    }

    private String close() throws JMSException {
        // Stopping waits for the listener, which may still be acknowledging.
        try (var closing = connection) {
            closing.stop();
        }
        return "";
    }

    private void say(String event, Object detail) {
        System.out.println(id + " " + event + " " + detail.toString().replace('\n', ' '));
    }
}
