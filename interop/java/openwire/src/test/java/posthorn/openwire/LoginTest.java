package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.JMSSecurityException;
import jakarta.jms.Session;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;

class LoginTest extends OwnBrokerTestBase {
    private final ActiveMQQueue orders = new ActiveMQQueue("orders");

    @Override
    String configuration() {
        return """
                users:
                  alice: { password: open-sesame, groups: [sales] }
                permissions:
                  - { group: sales, allow: [send, receive, create], on: "queue:orders" }
                """;
    }

    @Test
    void aWrongPasswordIsASecurityException() {
        assertThatThrownBy(() -> connect("jms.userName=alice", "jms.password=wrong"))
                .isInstanceOf(JMSSecurityException.class);
    }

    /** The client subscribes to advisories as it connects, which no rule here allows. */
    @Test
    void whatIsNotAllowedIsASecurityExceptionAndTheRestWorks() throws Exception {
        Session session = session("jms.userName=alice", "jms.password=open-sesame");

        assertThatThrownBy(() -> send(session, queue, "forbidden")).isInstanceOf(JMSSecurityException.class);
        assertThatThrownBy(() -> session.createConsumer(queue)).isInstanceOf(JMSSecurityException.class);

        send(session, orders, "allowed");
        assertThat(text(next(session.createConsumer(orders)))).isEqualTo("allowed");
    }
}
