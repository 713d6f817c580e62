package posthorn.openwire;

import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.endpoint.MessageEndpoint;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import java.lang.reflect.Method;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.command.ActiveMQMessage;

/** Makes endpoints as a server does for a bean. If transacted, each delivery is an XA branch that ends in two phases. */
final class MessageDrivenBean implements MessageEndpointFactory {
    /** Each message, once its delivery has ended. */
    final BlockingQueue<Message> delivered = new LinkedBlockingQueue<>();

    private final boolean transacted;
    private final Predicate<Message> commits;

    private MessageDrivenBean(boolean transacted, Predicate<Message> commits) {
        this.transacted = transacted;
        this.commits = commits;
    }

    static MessageDrivenBean withoutTransactions() {
        return new MessageDrivenBean(false, message -> true);
    }

    static MessageDrivenBean committingIf(Predicate<Message> commits) {
        return new MessageDrivenBean(true, commits);
    }

    @Override
    public MessageEndpoint createEndpoint(XAResource resource) {
        return new Endpoint(resource);
    }

    @Override
    public MessageEndpoint createEndpoint(XAResource resource, long timeout) {
        return createEndpoint(resource);
    }

    @Override
    public boolean isDeliveryTransacted(Method method) {
        return transacted;
    }

    @Override
    public String getActivationName() {
        return "bean";
    }

    @Override
    public Class<?> getEndpointClass() {
        return Endpoint.class;
    }

    private final class Endpoint implements MessageEndpoint, MessageListener {
        private final XAResource resource;
        private Xid xid;
        private Message current;

        Endpoint(XAResource resource) {
            this.resource = resource;
        }

        @Override
        public void beforeDelivery(Method method) throws ResourceException {
            if (!transacted) {
                return;
            }
            xid = XaClient.newXid();
            try {
                resource.start(xid, XAResource.TMNOFLAGS);
            } catch (XAException failure) {
                throw new ResourceException(failure);
            }
        }

        @Override
        public void onMessage(Message message) {
            // A copy, since the client raises the count of this one when it rolls back.
            current = (Message) ((ActiveMQMessage) message).copy();
        }

        @Override
        public void afterDelivery() throws ResourceException {
            try {
                if (transacted) {
                    endBranch();
                }
            } catch (XAException failure) {
                throw new ResourceException(failure);
            }
            delivered.add(current);
        }

        private void endBranch() throws XAException {
            resource.end(xid, XAResource.TMSUCCESS);
            if (commits.test(current)) {
                resource.prepare(xid);
                resource.commit(xid, false);
            } else {
                resource.rollback(xid);
            }
        }

        @Override
        public void release() {}
    }
}
