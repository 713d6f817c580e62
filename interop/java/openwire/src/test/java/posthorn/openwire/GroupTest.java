package posthorn.openwire;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import posthorn.support.BrokerProcess;

/** Two brokers on one PostgreSQL. */
class GroupTest {
    @Test
    @Timeout(90)
    void clientsThatWereGivenOneAddressFollowATakeover(@TempDir Path folder) throws Exception {
        try (var postgres = new PostgresProcess(folder);
                var first = new BrokerProcess(folder, "--store", postgres.url());
                var second = new BrokerProcess(folder, "--store", postgres.url())) {
            first.start();
            var takeover = new FutureTask<Void>(() -> {
                second.start();
                return null;
            });
            new Thread(takeover).start();
            await().atMost(30, SECONDS).until(() -> groupOf(first).contains("\"standby\""));

            String qpidUrl = "failover:(" + first.url("amqp") + ")?failover.maxReconnectDelay=100";
            String activeMqUrl = "failover:(" + first.url("tcp") + ")?maxReconnectDelay=100";
            try (Connection qpid = new JmsConnectionFactory(qpidUrl).createConnection();
                    Connection activeMq = new ActiveMQConnectionFactory(activeMqUrl).createConnection()) {
                send(qpid, "to-activemq", "before");
                send(activeMq, "to-qpid", "before");
                first.kill();
                send(qpid, "to-activemq", "after");
                send(activeMq, "to-qpid", "after");

                assertReceives(qpid, "to-qpid", "before", "after");
                assertReceives(activeMq, "to-activemq", "before", "after");
            }
            takeover.get();
        }
    }

    private static String groupOf(BrokerProcess broker) throws Exception {
        try (var answer =
                URI.create(broker.url("http") + "/api/v1/group").toURL().openStream()) {
            return new String(answer.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static void send(Connection connection, String queue, String text) throws JMSException {
        Session session = connection.createSession(false, AUTO_ACKNOWLEDGE);
        session.createProducer(session.createQueue(queue)).send(session.createTextMessage(text));
    }

    private static void assertReceives(Connection connection, String queue, String... texts) throws JMSException {
        connection.start();
        Session session = connection.createSession(false, AUTO_ACKNOWLEDGE);
        var consumer = session.createConsumer(session.createQueue(queue));
        for (String text : texts) {
            assertThat(consumer.receive(10_000).getBody(String.class)).isEqualTo(text);
        }
    }
}
