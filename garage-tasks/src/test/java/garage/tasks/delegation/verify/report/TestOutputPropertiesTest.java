package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.Fixtures.parseFixture;
import static garage.tasks.delegation.verify.report.Fixtures.parseLog;
import static garage.tasks.delegation.verify.report.Fixtures.readFixture;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TestOutputPropertiesTest {
    static final List<String> FIXTURES = List.of(
            "cargo",
            "go-json",
            "go-verbose",
            "gradle-events",
            "jest-verbose",
            "mocha",
            "node-spec",
            "node-tap",
            "pytest-quiet",
            "pytest-verbose",
            "surefire",
            "unittest-verbose",
            "vitest-verbose");

    private final Random random = new Random(1);

    @ParameterizedTest
    @FieldSource("FIXTURES")
    void coloursLineEndingsAndInvalidBytesDoNotChangeTheReport(String fixture) throws IOException {
        for (String lineEnding : List.of("\n", "\r\n", "\r")) {
            var log = new ByteArrayOutputStream();
            log.writeBytes(new byte[] {(byte) 0xff, (byte) 0xc3, 0, '\n'});
            log.writeBytes("\uFEFF".getBytes(UTF_8));
            for (String line : readFixture(fixture + ".txt").lines().toList()) {
                int index = line.contains("\u001b") ? 0 : random.nextInt(line.length() + 1);
                String escape = random.nextBoolean() ? "\u001b[1;31m" : "\u001b]8;;file:a\u001b\\";
                log.writeBytes(
                        (line.substring(0, index) + escape + line.substring(index) + lineEnding).getBytes(UTF_8));
            }

            assertThat(TestOutputParser.parse(new ByteArrayInputStream(log.toByteArray())))
                    .contains(parseFixture(fixture));
        }
    }

    @ParameterizedTest
    @FieldSource("FIXTURES")
    void consecutiveRunsAreSummed(String first) throws IOException {
        for (String second : FIXTURES) {
            TestReport expected = TestReport.merge(List.of(parseFixture(first), parseFixture(second)));

            assertThat(parseLog(readFixture(first + ".txt") + readFixture(second + ".txt")))
                    .as("%s, then %s", first, second)
                    .contains(expected);
        }
    }

    @Test
    void anyInterleavingOfPrefixedPackagesGivesTheSameReport() throws IOException {
        var packageOrder = new ArrayList<Integer>();
        var reports = new ArrayList<TestReport>();
        for (int index = 0; index < FIXTURES.size(); index++) {
            packageOrder.addAll(Collections.nCopies(
                    (int) readFixture(FIXTURES.get(index) + ".txt").lines().count(), index));
            reports.add(parseFixture(FIXTURES.get(index)));
        }
        TestReport expected = parseLog(interleavePackages(packageOrder)).orElseThrow();
        assertThat(expected.counts()).isEqualTo(TestReport.merge(reports).counts());

        for (int iteration = 0; iteration < 10; iteration++) {
            Collections.shuffle(packageOrder, random);
            assertThat(parseLog(interleavePackages(packageOrder))).contains(expected);
        }
    }

    private static String interleavePackages(List<Integer> packageOrder) {
        var lines = FIXTURES.stream()
                .map(fixture -> readFixture(fixture + ".txt").lines().iterator())
                .toList();
        var log = new StringBuilder();
        packageOrder.forEach(index -> log.append(
                "@app/p%d:test: %s\n".formatted(index, lines.get(index).next())));
        return log.toString();
    }

    @Test
    void arbitraryRunnerLinesNeverNameMoreTestsThanAreCounted() throws IOException {
        List<String> lines = FIXTURES.stream()
                .flatMap(fixture -> readFixture(fixture + ".txt").lines())
                .toList();
        for (int iteration = 0; iteration < 1000; iteration++) {
            var log = new StringBuilder();
            for (int block = 0; block < 10; block++) {
                for (String line : lines.stream()
                        .skip(random.nextInt(lines.size()))
                        .limit(random.nextInt(20))
                        .toList()) {
                    log.append(line, 0, random.nextInt(8) == 0 ? random.nextInt(line.length() + 1) : line.length())
                            .append('\n');
                }
            }

            parseLog(log.toString())
                    .ifPresent(report -> assertThat(report.tests().size())
                            .as("%s", log)
                            .isLessThanOrEqualTo(
                                    report.counts().executed() + report.counts().skipped()));
        }
    }

    @Test
    void countsStayExactWhenNamesExceedTheBudget() throws IOException {
        int testCount = NameBudget.MAX_NAME_COUNT + 1;
        var log = new StringBuilder("x".repeat(1 << 20)).append('\n');
        IntStream.range(0, testCount)
                .forEach(index -> log.append("ok 1 - case ").append(index).append('\n'));
        log.append("# tests %d\n# pass %d\n".formatted(testCount, testCount));

        TestReport report = parseLog(log.toString()).orElseThrow();

        assertThat(report.counts()).isEqualTo(new TestCounts(testCount, 0, 0));
        assertThat(report.namesAllTests()).isFalse();
    }
}
