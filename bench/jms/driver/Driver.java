import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * Does one run for each line of loadgen's options that it reads, and answers with a line of loadgen's JSON, or of text
 * if the run broke off. One process serves every run, because a new one would spend the run compiling itself.
 */
public final class Driver {
    private Driver() {}

    public static void main(String[] args) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            try {
                System.out.println(new Run(Options.parse(line)).perform());
            } catch (Exception error) {
                System.out.println(error.toString().replace('\n', ' '));
            }
        }
        // A failed run may have left threads behind.
        System.exit(0);
    }
}
