package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;

/** A refusal reaches the program as the exception that JMS names, and the connection stays usable. */
class RefusalTest extends OpenWireTestBase {
    private final ActiveMQQueue holdsTwo = new ActiveMQQueue("rejecting." + uniqueName());

    private void expectUsable(Session session) throws JMSException {
        send(session, queue, "still usable");
        if (session.getTransacted()) {
            session.commit();
        }
        expectQueued(queue, "still usable");
    }

    @Test
    void aDestinationThatMayNotBeCreated() throws Exception {
        Session session = session();
        var missing = new ActiveMQQueue("undeclared." + uniqueName());

        assertThatThrownBy(() -> session.createConsumer(missing))
                .isInstanceOf(InvalidDestinationException.class)
                .hasMessageContaining(missing.getPhysicalName());
        assertThatThrownBy(() -> send(session, missing, "lost")).isInstanceOf(InvalidDestinationException.class);
        expectUsable(session);
    }

    @Test
    void anUnknownSubscription() throws Exception {
        Session session = session("jms.clientID=" + uniqueName());

        assertThatThrownBy(() -> session.unsubscribe("nobody")).isInstanceOf(InvalidDestinationException.class);
        expectUsable(session);
    }

    @Test
    void aSelectorThatOnlyTheBrokerCanFault() throws Exception {
        Session session = session();

        assertThatThrownBy(() -> session.createConsumer(queue, "XQUERY '//order'"))
                .isInstanceOf(InvalidSelectorException.class);
        expectUsable(session);
    }

    @Test
    void aFullQueue() throws Exception {
        Session session = session();
        send(session, holdsTwo, "a", "b");

        assertThatThrownBy(() -> send(session, holdsTwo, "c"))
                .isInstanceOf(ResourceAllocationException.class)
                .hasMessageContaining(holdsTwo.getPhysicalName());
        expectUsable(session);
        expectQueued(holdsTwo, "a", "b");
    }

    @Test
    void anAsynchronousSendReportsToTheExceptionListener() throws Exception {
        Connection connection = connect("jms.useAsyncSend=true");
        var failures = new LinkedBlockingQueue<JMSException>();
        connection.setExceptionListener(failures::add);
        Session session = session(connection, Session.AUTO_ACKNOWLEDGE);

        send(session, holdsTwo, "a", "b", "c");

        assertThat(next(failures)).isInstanceOf(ResourceAllocationException.class);
        expectUsable(session);
    }

    @Test
    void aRefusedSendRollsItsWholeTransactionBack() throws Exception {
        send(holdsTwo, "a", "b");
        Session session = session(Session.SESSION_TRANSACTED);
        send(session, queue, "fits");
        send(session, holdsTwo, "does not fit");

        assertThatThrownBy(session::commit).isInstanceOf(TransactionRolledBackException.class);
        expectUsable(session);
        expectQueued(holdsTwo, "a", "b");
    }
}
