import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQMessageProducer;
import org.apache.activemq.AsyncCallback;

/** What differs between ActiveMQ's two JMS clients. */
enum Client {
    OPENWIRE {
        @Override
        Connection connect(Options options) throws JMSException {
            var factory = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + options.port());
            if (options.tuned()) {
                factory.setCopyMessageOnSend(false);
                factory.setAlwaysSessionAsync(false);
                factory.setWatchTopicAdvisories(false);
            }
            return factory.createConnection();
        }

        @Override
        void sendAhead(MessageProducer producer, Message message, CompletionListener listener) throws JMSException {
            ((ActiveMQMessageProducer) producer).send(message, new AsyncCallback() {
                @Override
                public void onSuccess() {
                    listener.onCompletion(message);
                }

                @Override
                public void onException(JMSException error) {
                    listener.onException(message, error);
                }
            });
        }
    },

    CORE {
        @Override
        Connection connect(Options options) throws JMSException {
            // Without a confirmation window, a send with a listener still waits for its answer.
            String url = "tcp://127.0.0.1:" + options.port() + "?cacheDestinations=true"
                    + (options.sendsAhead() ? ";confirmationWindowSize=1048576" : "");
            return new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(url).createConnection();
        }

        @Override
        void sendAhead(MessageProducer producer, Message message, CompletionListener listener) throws JMSException {
            producer.send(message, listener);
        }
    };

    abstract Connection connect(Options options) throws JMSException;

    /** Sends without waiting, and tells the listener of the broker's confirm. */
    abstract void sendAhead(MessageProducer producer, Message message, CompletionListener listener) throws JMSException;
}
