package posthorn.joram;

import java.util.Hashtable;
import java.util.UUID;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.objectweb.jtests.jms.admin.Admin;

/** Gives the suite its factories and destinations. The broker is already running, and creates them on first use. */
public final class JndiAdmin implements Admin {
    private final Hashtable<String, String> bindings = new Hashtable<>();

    public JndiAdmin() {
        bindings.put(Context.INITIAL_CONTEXT_FACTORY, System.getProperty("joram.jndi"));
    }

    @Override
    public String getName() {
        return "Posthorn";
    }

    @Override
    public Context createContext() throws NamingException {
        return new InitialContext(bindings);
    }

    @Override
    public void createConnectionFactory(String name) {
        // Qpid JMS reads the first, and ActiveMQ's client the rest.
        bindings.put("connectionfactory." + name, System.getenv("BROKER_URL"));
        bindings.put("connection." + name + ".brokerURL", System.getenv("OPENWIRE_URL"));
        // By default that client goes beyond JMS here, and takes a list as a property.
        bindings.put("connection." + name + ".nestedMapAndListEnabled", "false");
        bindings.merge("connectionFactoryNames", name, (earlier, added) -> earlier + "," + added);
    }

    @Override
    public void createQueueConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    @Override
    public void createTopicConnectionFactory(String name) {
        createConnectionFactory(name);
    }

    // A new address each time, so that no test sees what another left behind.
    @Override
    public void createQueue(String name) {
        bindings.put("queue." + name, name + "-" + UUID.randomUUID());
    }

    @Override
    public void createTopic(String name) {
        bindings.put("topic." + name, name + "-" + UUID.randomUUID());
    }

    @Override
    public void deleteConnectionFactory(String name) {
        bindings.remove("connectionfactory." + name);
    }

    @Override
    public void deleteQueueConnectionFactory(String name) {
        deleteConnectionFactory(name);
    }

    @Override
    public void deleteTopicConnectionFactory(String name) {
        deleteConnectionFactory(name);
    }

    @Override
    public void deleteQueue(String name) {
        bindings.remove("queue." + name);
    }

    @Override
    public void deleteTopic(String name) {
        bindings.remove("topic." + name);
    }

    @Override
    public void startServer() {}

    @Override
    public void stopServer() {}

    @Override
    public void start() {}

    @Override
    public void stop() {}
}
