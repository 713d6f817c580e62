package posthorn.openwire;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.xa.PGXADataSource;

/** A new PostgreSQL on a free loopback port, which takes prepared transactions. */
final class PostgresProcess implements AutoCloseable {
    /** PostgreSQL refuses to run as root. */
    private static final boolean AS_NOBODY = System.getProperty("user.name").equals("root");

    private final Path folder;
    private final PGXADataSource source = new PGXADataSource();
    private final int port = freePort();
    private final Thread stopOnExit = new Thread(this::stop);

    PostgresProcess(Path folder) throws IOException {
        this.folder = folder;
        if (AS_NOBODY) {
            var users = folder.getFileSystem().getUserPrincipalLookupService();
            Files.setOwner(folder, users.lookupPrincipalByName("nobody"));
        }
        run("initdb", "--no-sync", "--auth=trust", "--username=test", "--no-locale", "--encoding=UTF8");

        String settings = "-h 127.0.0.1 -p " + port + " -k '' -c max_prepared_transactions=10";
        run("pg_ctl", "start", "--wait", "--log=server.log", "--options=" + settings);
        Runtime.getRuntime().addShutdownHook(stopOnExit);
        source.setUrl("jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test");
    }

    PGXADataSource source() {
        return source;
    }

    String url() {
        return "postgres://test@127.0.0.1:" + port + "/postgres";
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(stopOnExit);
        stop();
    }

    private void stop() {
        try {
            run("pg_ctl", "stop", "--mode=immediate");
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void run(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(AS_NOBODY ? List.of("runuser", "-u", "nobody", "--") : List.of());
        command.add(Path.of(System.getenv("POSTGRES_BIN"), program).toString());
        command.add("--pgdata=data");
        command.addAll(List.of(arguments));

        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
    }

    private static int freePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
