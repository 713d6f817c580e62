package posthorn.support;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.function.BooleanSupplier;

/** Relays one connection to the broker. Closing it cuts the socket, as when a client's process dies. */
public final class Wire implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
    private final String url;
    private final Socket broker;
    private volatile Socket client;
    private volatile boolean losesAnswers;

    public Wire(String brokerUrl) throws IOException {
        URI target = URI.create(brokerUrl);
        url = target.getScheme() + "://127.0.0.1:" + listener.getLocalPort();
        broker = new Socket(target.getHost(), target.getPort());
        broker.setTcpNoDelay(true);
        new Thread(this::relay).start();
    }

    public String url() {
        return url;
    }

    /** From now on the broker hears the client, but the client hears nothing. */
    public void loseAnswers() {
        losesAnswers = true;
    }

    /** The client loses its socket, while the broker's stays open. */
    public void cutClientOnly() throws IOException {
        client.close();
    }

    @Override
    public void close() throws IOException {
        // A close alone takes effect only once the relay has woken from its read.
        broker.shutdownOutput();
        broker.close();
        listener.close();
    }

    private void relay() {
        try (Socket accepted = listener.accept()) {
            // A client that tries again is refused, and not left waiting.
            listener.close();
            client = accepted;
            client.setTcpNoDelay(true);
            new Thread(() -> copy(client, broker, () -> false)).start();
            copy(broker, client, () -> losesAnswers);
        } catch (IOException closed) {
            // Cut before a client came.
        }
    }

    private static void copy(Socket from, Socket to, BooleanSupplier loses) {
        byte[] buffer = new byte[8192];
        try {
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                if (!loses.getAsBoolean()) {
                    to.getOutputStream().write(buffer, 0, length);
                }
            }
        } catch (IOException closed) {
            // Being cut is how a wire ends.
        }
    }
}
