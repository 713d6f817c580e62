package posthorn.openwire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.List;
import java.util.UUID;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;

/** One XA connection with one session, for a test that plays the transaction manager. */
record XaClient(XAConnection connection, XASession session, XAResource resource) {
    static XaClient open(OpenWireTestBase test, String... options) throws JMSException {
        return openAt(test, test.url(options));
    }

    static XaClient openAt(OpenWireTestBase test, String url) throws JMSException {
        XAConnection connection = test.started(new ActiveMQXAConnectionFactory(url).createXAConnection());
        XASession session = connection.createXASession();
        return new XaClient(connection, session, session.getXAResource());
    }

    static XATransactionId newXid() {
        var xid = new XATransactionId();
        xid.setFormatId(7);
        xid.setGlobalTransactionId(UUID.randomUUID().toString().getBytes(UTF_8));
        xid.setBranchQualifier(new byte[] {0, -1});
        return xid;
    }

    /** Does the work in a new branch, and ends it. */
    Xid inBranch(OpenWireTestBase.Work work) throws Exception {
        Xid xid = newXid();
        resource.start(xid, XAResource.TMNOFLAGS);
        work.run();
        resource.end(xid, XAResource.TMSUCCESS);
        return xid;
    }

    /** Ends a branch that takes one message and sends its text on. */
    Xid move(Queue from, Queue to) throws Exception {
        MessageConsumer consumer = session.createConsumer(from);
        return inBranch(() -> send(to, OpenWireTestBase.text(OpenWireTestBase.next(consumer))));
    }

    void send(Destination destination, String... texts) throws JMSException {
        OpenWireTestBase.send(session, destination, texts);
    }

    List<Xid> recover() throws XAException {
        return List.of(resource.recover(XAResource.TMSTARTRSCAN | XAResource.TMENDRSCAN));
    }

    static void expectError(int code, OpenWireTestBase.Work work) {
        assertThatExceptionOfType(XAException.class)
                .isThrownBy(work::run)
                .satisfies(error ->
                        assertThat(error.errorCode).as(error.getMessage()).isEqualTo(code));
    }
}
