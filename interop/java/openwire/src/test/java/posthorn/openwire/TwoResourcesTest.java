package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.jms.MessageConsumer;
import jakarta.transaction.RollbackException;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import posthorn.openwire.DyingResource.KillPoint;

/** Narayana moves messages into PostgreSQL, one to a transaction, while the broker is killed with SIGKILL. */
class TwoResourcesTest extends OwnBrokerTestBase {
    private static final int MESSAGES = 1000;
    private static final int MOVES_BETWEEN_KILLS = 100;

    private PostgresProcess postgres;
    private Narayana narayana;
    private XAConnection database;
    private Connection sql;
    private XaClient client;
    private MessageConsumer consumer;

    @BeforeEach
    void startTheOthers(@TempDir Path databaseFolder, @TempDir Path transactionLog) throws Exception {
        postgres = new PostgresProcess(databaseFolder);
        narayana = new Narayana(transactionLog);
        database = postgres.source().getXAConnection();
        sql = database.getConnection();
        // No key, so that a message moved twice shows as two rows.
        sql.createStatement().execute("create table moved (number integer)");
    }

    @AfterEach
    void stopTheDatabase() {
        postgres.close();
    }

    @Test
    @Timeout(200)
    void afterRecoveryEachMessageIsExactlyOneRow() throws Exception {
        send(queue, numbers(0, MESSAGES));
        connectToBroker();

        for (int round = 0; round < 2; round++) {
            for (KillPoint point : KillPoint.values()) {
                move(MOVES_BETWEEN_KILLS);
                moveOneAndDieAt(point);
            }
        }
        // Two of each round's kills left a prepared branch, whose message has stayed locked through the later ones.
        assertThat(client.recover()).hasSize(4);
        move(operator().counts(queue.getPhysicalName()).ready());
        expectCounts(queue, 0, 4);
        assertThat(column("select number from moved")).hasSize(MESSAGES - 2);

        // It commits the two branches that it had decided to, and rolls back the two whose votes it never heard.
        narayana.recover(XaClient.open(this).resource(), database.getXAResource());
        expectCounts(queue, 2, 0);
        move(2);

        assertThat(column("select number from moved order by number")).containsExactly(numbers(0, MESSAGES));
        assertThat(column("select gid from pg_prepared_xacts")).isEmpty();
        assertThat(client.recover()).isEmpty();
        broker.killAndRestart();
        expectCounts(queue, 0, 0);
        expectQueued(deadLetters());
    }

    private void connectToBroker() throws Exception {
        client = XaClient.open(this, PULL);
        consumer = client.session().createConsumer(queue);
    }

    private void moveOneAndDieAt(KillPoint point) throws Exception {
        XAResource doomed = new DyingResource(client.resource(), point, broker::kill);
        switch (point) {
            case BEFORE_PREPARE, AFTER_PREPARE ->
                assertThatThrownBy(() -> moveOne(doomed)).isInstanceOf(RollbackException.class);
            case BEFORE_COMMIT, AFTER_COMMIT -> moveOne(doomed);
        }
        assertThat(broker.isRunning()).as("the broker runs after %s", point).isFalse();

        broker.start();
        connectToBroker();
    }

    private void move(int count) throws Exception {
        for (int moved = 0; moved < count; moved++) {
            moveOne(client.resource());
        }
    }

    private void moveOne(XAResource brokerResource) throws Exception {
        TransactionManager transactions = narayana.transactions();
        transactions.begin();
        transactions.getTransaction().enlistResource(database.getXAResource());
        transactions.getTransaction().enlistResource(brokerResource);

        try (var insert = sql.prepareStatement("insert into moved values (?)")) {
            insert.setInt(1, Integer.parseInt(text(next(consumer))));
            insert.executeUpdate();
        }
        transactions.commit();
    }

    private List<String> column(String query) throws SQLException {
        List<String> values = new ArrayList<>();
        try (var statement = sql.createStatement();
                var rows = statement.executeQuery(query)) {
            while (rows.next()) {
                values.add(rows.getString(1));
            }
        }
        return values;
    }
}
