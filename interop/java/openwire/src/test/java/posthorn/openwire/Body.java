package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;

/** A message of each kind, which any JMS client can make and check. */
enum Body {
    NONE {
        @Override
        Message create(Session session) throws JMSException {
            return session.createMessage();
        }

        @Override
        void check(Message message) {
            assertThat(message)
                    .isNotInstanceOfAny(
                            TextMessage.class,
                            BytesMessage.class,
                            MapMessage.class,
                            StreamMessage.class,
                            ObjectMessage.class);
        }
    },
    NULL_TEXT {
        @Override
        Message create(Session session) throws JMSException {
            return session.createTextMessage();
        }

        @Override
        void check(Message message) throws JMSException {
            assertThat(((TextMessage) message).getText()).isNull();
        }
    },
    TEXT {
        @Override
        Message create(Session session) throws JMSException {
            return session.createTextMessage(LONG_TEXT);
        }

        @Override
        void check(Message message) throws JMSException {
            assertThat(((TextMessage) message).getText()).isEqualTo(LONG_TEXT);
        }
    },
    BYTES {
        @Override
        Message create(Session session) throws JMSException {
            BytesMessage message = session.createBytesMessage();
            message.writeBytes(BINARY);
            return message;
        }

        @Override
        void check(Message message) throws JMSException {
            assertThat(bytesOf((BytesMessage) message)).isEqualTo(BINARY);
        }
    },
    MAP {
        @Override
        Message create(Session session) throws JMSException {
            MapMessage message = session.createMapMessage();
            for (var entry : VALUES.entrySet()) {
                message.setObject(entry.getKey(), entry.getValue());
            }
            message.setChar("char", 'é');
            message.setBytes("bytes", BINARY);
            return message;
        }

        @Override
        void check(Message message) throws JMSException {
            MapMessage map = (MapMessage) message;
            for (var entry : VALUES.entrySet()) {
                assertThat(map.getObject(entry.getKey())).isEqualTo(entry.getValue());
            }
            assertThat(map.getObject("char")).isEqualTo('é');
            assertThat(map.getBytes("bytes")).isEqualTo(BINARY);
            Enumeration<?> names = map.getMapNames();
            assertThat(Collections.list(names)).hasSize(VALUES.size() + 2);
        }
    },
    STREAM {
        @Override
        Message create(Session session) throws JMSException {
            StreamMessage message = session.createStreamMessage();
            for (Object value : VALUES.values()) {
                message.writeObject(value);
            }
            message.writeChar('é');
            message.writeBytes(BINARY);
            return message;
        }

        @Override
        void check(Message message) throws JMSException {
            StreamMessage stream = (StreamMessage) message;
            for (Object value : VALUES.values()) {
                assertThat(stream.readObject()).isEqualTo(value);
            }
            assertThat(stream.readObject()).isEqualTo('é');
            assertThat(stream.readObject()).isEqualTo(BINARY);
            assertThatThrownBy(stream::readObject).isInstanceOf(MessageEOFException.class);
        }
    },
    OBJECT {
        @Override
        Message create(Session session) throws JMSException {
            return session.createObjectMessage(AWKWARD_TEXT);
        }

        @Override
        void check(Message message) throws JMSException {
            assertThat(((ObjectMessage) message).getObject()).isEqualTo(AWKWARD_TEXT);
        }
    };

    /** Java's modified UTF-8 differs from UTF-8 in the NUL and the horn. */
    private static final String AWKWARD_TEXT = "Grüße \0 郵便 📯";

    /** More than a length of 16 bits can cover. */
    private static final String LONG_TEXT = AWKWARD_TEXT.repeat(4000);

    private static final byte[] BINARY = {0, 1, -1, -64, -128, 127};

    /** The string has no NUL or horn, since ActiveMQ's client garbles those in its own maps and properties. */
    private static final Map<String, Object> VALUES = Map.of(
            "aBoolean",
            true,
            "aByte",
            Byte.MIN_VALUE,
            "aShort",
            Short.MIN_VALUE,
            "anInt",
            Integer.MIN_VALUE,
            "aLong",
            Long.MAX_VALUE,
            "aFloat",
            0.1f,
            "aDouble",
            0.1,
            "aString",
            "Grüße 郵便");

    abstract Message create(Session session) throws JMSException;

    abstract void check(Message message) throws JMSException;

    static void setProperties(Message message) throws JMSException {
        for (var entry : VALUES.entrySet()) {
            message.setObjectProperty(entry.getKey(), entry.getValue());
        }
    }

    static void checkProperties(Message message) throws JMSException {
        for (var entry : VALUES.entrySet()) {
            assertThat(message.getObjectProperty(entry.getKey())).isEqualTo(entry.getValue());
        }
    }

    static byte[] bytesOf(BytesMessage message) throws JMSException {
        byte[] bytes = new byte[(int) message.getBodyLength()];
        message.readBytes(bytes);
        return bytes;
    }
}
