package posthorn.openwire;

import static javax.transaction.xa.XAException.XA_RBROLLBACK;
import static org.assertj.core.api.Assertions.assertThat;

import javax.transaction.xa.Xid;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;

class XaTimeoutTest extends OwnBrokerTestBase {
    @Override
    String configuration() {
        return "limits: { xaTimeout: 2s }";
    }

    @Test
    void anUnpreparedBranchTimesOutAndAPreparedOneDoesNot() throws Exception {
        var output = new ActiveMQQueue(uniqueName());
        XaClient client = XaClient.open(this);
        Xid prepared = client.inBranch(() -> client.send(output, "prepared"));
        client.resource().prepare(prepared);
        Xid abandoned = client.inBranch(() -> client.send(output, "abandoned"));

        // The broker's own timer says when the timeout has passed.
        var alarm = session().createTextMessage("time is up");
        alarm.setLongProperty("AMQ_SCHEDULED_DELAY", 2100);
        session().createProducer(queue).send(alarm);
        expectQueued(queue, "time is up");

        XaClient.expectError(XA_RBROLLBACK, () -> client.resource().prepare(abandoned));
        assertThat(client.recover()).containsExactly(prepared);
        client.resource().commit(prepared, false);
        expectQueued(output, "prepared");
    }
}
