package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.Session;
import java.util.Arrays;
import java.util.Random;

/** A message far above the size from which the broker streams a body to a file, even when compressed. */
final class LargeBody {
    private static final byte[] CONTENT = new byte[24 << 20];

    static {
        new Random(1).nextBytes(CONTENT);
    }

    private LargeBody() {}

    static Message create(Session session) throws JMSException {
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(CONTENT);
        message.setStringProperty("file", "scan.tiff");
        return message;
    }

    static void check(Message message) throws JMSException {
        assertThat(Arrays.mismatch(Body.bytesOf((BytesMessage) message), CONTENT))
                .as("the first byte that differs")
                .isEqualTo(-1);
        assertThat(message.getStringProperty("file")).isEqualTo("scan.tiff");
    }
}
