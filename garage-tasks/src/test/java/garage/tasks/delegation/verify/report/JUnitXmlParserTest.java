package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.Fixtures.readFixture;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JUnitXmlParserTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            surefire, 3, 3, 1, app.MathTest.flakes, app.MathTest.reads(int)[2]
            gradle, 2, 4, 1, app.MathTest.adds(), app.MathTest.divides()
            pytest, 3, 3, 2, tests.test_math.test_adds, tests.test_math.test_closes
            jest, 6, 2, 1, adds #2, parser numbers reads
            node, 7, 4, 4, parser > reads, parser > numbers > reads
            """)
    void parsesEachReporter(String fixture, int passed, int failed, int skipped, String passedTest, String failedTest)
            throws IOException {
        String xml = readFixture(fixture + ".xml");
        TestReport report = parseXml(xml).orElseThrow();

        assertThat(report.counts()).isEqualTo(new TestCounts(passed, failed, skipped));
        assertThat(report.namesAllTests()).isTrue();
        assertThat(report.tests()).containsEntry(passedTest, PASSED).containsEntry(failedTest, FAILED);
        assertThat(parseXml("\uFEFF" + xml.replace("\n", "\r\n"))).contains(report);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "text",
                "<project><testsuite/></project>",
                "<testsuite><testcase name='a'/>",
                "<testsuite/><testsuite/>"
            })
    void rejectsOtherAndMalformedDocuments(String xml) throws IOException {
        assertThat(parseXml(xml)).isEmpty();
    }

    @Test
    void rejectsExternalEntities(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("entity.xml"), "<testcase name='included'/>");

        assertThat(parseXml("<!DOCTYPE testsuite [<!ENTITY e SYSTEM '%s'>]><testsuite>&e;</testsuite>"
                        .formatted(file.toUri())))
                .isEmpty();
    }

    @Test
    void acceptsLargeOutputWithEscapesAndControlCharacters() throws IOException {
        String output = "&lt;\u001b".repeat(200_000) + "<![CDATA[" + "x".repeat(9 << 20) + "]]>";

        assertThat(parseXml(
                        "<testsuite><testcase name='a'><system-out>" + output + "</system-out></testcase></testsuite>"))
                .contains(new TestReport(new TestCounts(1, 0, 0), Map.of("a", PASSED)));
    }

    @Test
    void rejectsAnUnboundedAttribute() throws IOException {
        assertThat(parseXml("<testsuite name='" + "x".repeat(9 << 20) + "'/>")).isEmpty();
    }

    @Test
    void mergesReportsInAnyOrder() {
        var passing = new TestReport(new TestCounts(2, 0, 0), Map.of("a", PASSED, "a #2", PASSED));
        var failing = new TestReport(new TestCounts(0, 1, 0), Map.of("a", FAILED));

        assertThat(TestReport.merge(List.of(passing, failing)))
                .isEqualTo(TestReport.merge(List.of(failing, passing)))
                .isEqualTo(
                        new TestReport(new TestCounts(2, 1, 0), Map.of("a", FAILED, "a #2", PASSED, "a #3", PASSED)));
    }

    private static Optional<TestReport> parseXml(String xml) throws IOException {
        return JUnitXmlParser.parse(new ByteArrayInputStream(xml.getBytes(UTF_8)));
    }
}
