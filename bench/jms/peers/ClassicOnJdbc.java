import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.store.jdbc.JDBCPersistenceAdapter;
import org.apache.commons.dbcp2.BasicDataSource;

/** ActiveMQ Classic on loopback, with its JDBC store at JDBC_URL. It takes a port for STOMP and a data folder. */
public final class ClassicOnJdbc {
    private ClassicOnJdbc() {}

    public static void main(String[] args) throws Exception {
        var pool = new BasicDataSource();
        pool.setUrl(System.getenv("JDBC_URL"));
        pool.setPoolPreparedStatements(true);
        var store = new JDBCPersistenceAdapter();
        store.setDataSource(pool);

        var broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory(args[1]);
        broker.setPersistenceAdapter(store);
        broker.addConnector("stomp://127.0.0.1:" + args[0]);
        broker.start();
        broker.waitUntilStopped();
    }
}
