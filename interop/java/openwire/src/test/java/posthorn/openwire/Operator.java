package posthorn.openwire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import posthorn.support.BrokerProcess;

/** Sees a broker as its operator does: by the HTTP API and the command line. */
final class Operator {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final String url;

    record Counts(int ready, int unacknowledged) {}

    Operator(String brokerUrl) {
        url = "http://" + URI.create(brokerUrl).getAuthority();
    }

    JsonNode queue(String name) throws IOException {
        try (var answer = URI.create(url + "/api/v1/queues/" + name).toURL().openStream()) {
            return JSON.readTree(answer);
        }
    }

    Counts counts(String name) throws IOException {
        JsonNode figures = queue(name);
        return new Counts(
                figures.get("ready").asInt(), figures.get("unacknowledged").asInt());
    }

    /** Runs {@code posthorn} with these arguments, which must succeed. */
    JsonNode run(String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(BrokerProcess.startCommand());
        command.remove("start");
        command.addAll(List.of(arguments));
        command.addAll(List.of("--url", url, "--json"));

        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return JSON.readTree(output);
    }
}
