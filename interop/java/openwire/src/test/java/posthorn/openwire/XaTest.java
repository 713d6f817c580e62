package posthorn.openwire;

import static javax.transaction.xa.XAException.XAER_NOTA;
import static javax.transaction.xa.XAException.XAER_PROTO;
import static javax.transaction.xa.XAException.XA_HEURCOM;
import static javax.transaction.xa.XAException.XA_HEURRB;
import static javax.transaction.xa.XAException.XA_RBROLLBACK;
import static javax.transaction.xa.XAResource.TMJOIN;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMRESUME;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static javax.transaction.xa.XAResource.TMSUSPEND;
import static javax.transaction.xa.XAResource.XA_OK;
import static javax.transaction.xa.XAResource.XA_RDONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static posthorn.openwire.XaClient.expectError;
import static posthorn.openwire.XaClient.newXid;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HexFormat;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class XaTest extends OpenWireTestBase {
    private final ActiveMQQueue output = new ActiveMQQueue(uniqueName());
    private XaClient client;
    private XAResource resource;

    @BeforeEach
    void open() throws Exception {
        client = XaClient.open(this, REDELIVER_AT_ONCE);
        resource = client.resource();
    }

    /** Prepares a branch that moves a message to the output, and then loses its connection. */
    private Xid leaveInDoubt() throws Exception {
        send(queue, "order");
        XaClient lost = XaClient.open(this);
        Xid xid = lost.move(queue, output);
        lost.resource().prepare(xid);
        lost.connection().close();
        return xid;
    }

    private void expectMoved() throws Exception {
        expectQueued(output, "order");
        expectCounts(queue, 0, 0);
    }

    private void expectNotMoved() throws Exception {
        expectQueued(output);
        expectQueued(queue, "order");
    }

    private static String asListed(Xid xid) {
        HexFormat hex = HexFormat.of().withUpperCase();
        String global = hex.formatHex(xid.getGlobalTransactionId());
        return xid.getFormatId() + ":" + global + ":" + hex.formatHex(xid.getBranchQualifier());
    }

    @Test
    void aCommitInOnePhase() throws Exception {
        send(queue, "order");
        Xid xid = client.move(queue, output);
        expectQueued(output);

        resource.commit(xid, true);

        expectMoved();
    }

    @Test
    void aCommitInTwoPhases() throws Exception {
        send(queue, "order");
        Xid xid = client.move(queue, output);

        assertThat(resource.prepare(xid)).isEqualTo(XA_OK);
        expectQueued(output);
        expectCounts(queue, 0, 1);
        resource.commit(xid, false);

        expectMoved();
    }

    @Test
    void aRollbackBeforePrepare() throws Exception {
        send(queue, "order");

        resource.rollback(client.move(queue, output));

        client.connection().close();
        expectNotMoved();
    }

    @Test
    void afterARollbackOfAPreparedBranchItsConsumerGetsTheMessageOnce() throws Exception {
        send(queue, "order");
        var consumer = client.session().createConsumer(queue);
        Xid first = client.inBranch(() -> client.send(output, text(next(consumer))));
        resource.prepare(first);

        resource.rollback(first);

        send(queue, "later");
        Xid second = client.inBranch(() -> assertThat(take(consumer, 2)).containsExactly("order", "later"));
        resource.prepare(second);
        resource.commit(second, false);
        expectCounts(queue, 0, 0);
        expectQueued(output);
    }

    @Test
    void aBranchWithNoWorkIsReadOnlyAndForgotten() throws Exception {
        Xid xid = client.inBranch(() -> {});

        assertThat(resource.prepare(xid)).isEqualTo(XA_RDONLY);

        assertThat(client.recover()).doesNotContain(xid);
        expectError(XAER_NOTA, () -> resource.commit(xid, false));
    }

    @Test
    void anotherConnectionJoinsABranch() throws Exception {
        XaClient other = XaClient.open(this);
        assertThat(other.resource().isSameRM(resource)).isTrue();
        Xid xid = client.inBranch(() -> client.send(output, "first"));

        other.resource().start(xid, TMJOIN);
        other.send(output, "joined");
        other.resource().end(xid, TMSUCCESS);

        resource.prepare(xid);
        expectQueued(output);
        resource.commit(xid, false);
        expectQueued(output, "first", "joined");
    }

    @Test
    void aSuspendedBranchResumesAfterAnother() throws Exception {
        Xid outer = newXid();
        resource.start(outer, TMNOFLAGS);
        client.send(output, "begun");
        resource.end(outer, TMSUSPEND);

        resource.commit(client.inBranch(() -> client.send(output, "inner")), true);
        expectQueued(output, "inner");

        resource.start(outer, TMRESUME);
        client.send(output, "resumed");
        resource.end(outer, TMSUCCESS);
        resource.commit(outer, true);
        expectQueued(output, "begun", "resumed");
    }

    @Test
    void anotherConnectionRecoversAndCommitsAPreparedBranch() throws Exception {
        Xid xid = leaveInDoubt();
        Xid unprepared = client.inBranch(() -> client.send(output, "unprepared"));
        expectQueued(queue);
        expectQueued(output);

        assertThat(client.recover()).contains(xid).doesNotContain(unprepared);
        resource.commit(xid, false);

        assertThat(client.recover()).doesNotContain(xid);
        expectMoved();
    }

    @Test
    void anotherConnectionRollsAPreparedBranchBack() throws Exception {
        Xid xid = leaveInDoubt();

        resource.rollback(xid);

        assertThat(client.recover()).doesNotContain(xid);
        expectNotMoved();
    }

    @Test
    void anUnpreparedBranchEndsWithItsConnection() throws Exception {
        send(queue, "order");
        XaClient lost = XaClient.open(this);
        Xid xid = lost.move(queue, output);

        lost.connection().close();

        expectNotMoved();
        expectError(XAER_NOTA, () -> resource.prepare(xid));
    }

    @Test
    void anUnknownXidIsNamedAsSuch() {
        expectError(XAER_NOTA, () -> resource.prepare(newXid()));
        expectError(XAER_NOTA, () -> resource.commit(newXid(), true));
        expectError(XAER_NOTA, () -> resource.commit(newXid(), false));
        expectError(XAER_NOTA, () -> resource.rollback(newXid()));
        expectError(XAER_NOTA, () -> resource.forget(newXid()));
    }

    @Test
    void aSecondPhaseWithoutTheFirstIsAProtocolError() throws Exception {
        Xid xid = client.inBranch(() -> client.send(output, "unprepared"));

        expectError(XAER_PROTO, () -> resource.commit(xid, false));

        expectQueued(output);
    }

    @Test
    void aBranchWithARefusedSendVotesToRollBack() throws Exception {
        Xid xid = client.inBranch(() -> {
            client.send(output, "fits");
            client.send(new ActiveMQQueue("rejecting." + uniqueName()), "a", "b", "c");
        });

        expectError(XA_RBROLLBACK, () -> resource.prepare(xid));

        expectQueued(output);
    }

    @Test
    void anOperatorListsAndCommitsABranchAndItsManagerIsTold() throws Exception {
        Xid xid = leaveInDoubt();

        JsonNode listed = operator().run("transactions", "list");
        assertThat(listed).anySatisfy(branch -> {
            assertThat(branch.get("xid").asText()).isEqualTo(asListed(xid));
            assertThat(branch.get("state").asText()).isEqualTo("prepared");
            assertThat(branch.get("sends").asInt()).isOne();
            assertThat(branch.get("receives").asInt()).isOne();
        });
        operator().run("transactions", "commit", asListed(xid));

        expectMoved();
        expectError(XA_HEURCOM, () -> resource.rollback(xid));
    }

    @Test
    void aRollbackByHandIsRememberedUntilItsManagerForgetsIt() throws Exception {
        Xid xid = leaveInDoubt();

        operator().run("transactions", "rollback", asListed(xid));

        expectNotMoved();
        assertThat(client.recover()).contains(xid);
        expectError(XA_HEURRB, () -> resource.commit(xid, false));
        resource.forget(xid);
        assertThat(client.recover()).doesNotContain(xid);
    }
}
