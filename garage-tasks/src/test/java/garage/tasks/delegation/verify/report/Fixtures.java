package garage.tasks.delegation.verify.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Loads the recorded output of real runners, each of a small suite whose "adds" test prints text that resembles a failure. */
final class Fixtures {
    private Fixtures() {}

    static String readFixture(String name) {
        try (InputStream stream = Fixtures.class.getResourceAsStream(name)) {
            return new String(stream.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Optional<TestReport> parseLog(String log) throws IOException {
        return TestOutputParser.parse(new ByteArrayInputStream(log.getBytes(UTF_8)));
    }

    static TestReport parseFixture(String name) throws IOException {
        return parseLog(readFixture(name + ".txt")).orElseThrow();
    }

    static List<String> getNames(TestReport report, TestStatus status) {
        return report.tests().entrySet().stream()
                .filter(test -> test.getValue() == status)
                .map(Map.Entry::getKey)
                .toList();
    }
}
