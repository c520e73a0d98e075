package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.Fixtures.getNames;
import static garage.tasks.delegation.verify.report.Fixtures.parseFixture;
import static garage.tasks.delegation.verify.report.Fixtures.parseLog;
import static garage.tasks.delegation.verify.report.Fixtures.readFixture;
import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TestOutputParserTest {
    private static final String NODE_SUMMARY = "ℹ tests %d\nℹ suites %d\nℹ pass %d\nℹ fail 0\nℹ duration_ms 1\n";

    @ParameterizedTest
    @CsvSource(textBlock = """
            # fixture, passed, failed, skipped, exactCounts, namesAllTests
            cargo, 5, 1, 1, true, true
            cargo-quiet, 5, 1, 1, true, false
            cargo-uncaptured, 1, 0, 0, true, true
            go, 1, 5, 0, false, false
            go-json, 3, 5, 1, true, true
            go-verbose, 3, 5, 1, true, true
            gradle, 3, 5, 1, false, false
            gradle-events, 4, 5, 1, true, true
            jest, 5, 3, 2, true, false
            jest-colour, 1, 0, 0, true, true
            jest-verbose, 5, 3, 2, true, true
            mocha, 4, 3, 2, true, true
            mocha-dot, 4, 3, 2, true, false
            node-spec, 8, 5, 4, true, true
            node-tap, 8, 6, 3, true, true
            pytest, 3, 3, 2, true, false
            pytest-all, 3, 3, 2, true, false
            pytest-collection, 0, 1, 0, true, true
            pytest-qq, 3, 3, 2, true, false
            pytest-quiet, 3, 3, 2, true, false
            pytest-uncaptured, 1, 0, 1, true, true
            pytest-verbose, 3, 3, 2, true, true
            pytest-xdist, 3, 3, 2, true, true
            surefire, 5, 4, 1, true, false
            surefire-2, 2, 5, 1, true, false
            surefire-quiet, 2, 5, 1, false, false
            unittest, 2, 4, 2, true, false
            unittest-verbose, 2, 4, 2, true, true
            vitest, 5, 3, 2, true, false
            vitest-colour, 1, 0, 0, true, false
            vitest-verbose, 5, 3, 2, true, true
            """)
    void countsTests(String fixture, int passed, int failed, int skipped, boolean exact, boolean complete)
            throws IOException {
        TestReport report = parseFixture(fixture);

        assertThat(report.counts()).isEqualTo(new TestCounts(passed, failed, skipped));
        assertThat(report.exactCounts()).isEqualTo(exact);
        assertThat(report.namesAllTests()).isEqualTo(complete);
        assertThat(getNames(report, FAILED)).hasSize(failed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "go-none",
                "jest-none",
                "mocha-none",
                "node-none",
                "pytest-none",
                "pytest-deselected",
                "surefire-skipped",
                "unittest-none",
                "vitest-none"
            })
    void recognisesARunWithNoTests(String fixture) throws IOException {
        assertThat(parseFixture(fixture).counts()).isEqualTo(TestCounts.ZERO);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Ran 0 tests in 0.000s\n\nOK",
                "==== 3 skipped in 0.20s ====",
                "[INFO] No tests to run.",
                "[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0",
                "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
                "test result: ok. 0 passed; 0 failed; 2 ignored; 0 measured; 0 filtered out"
            })
    void recognisesASummaryAloneWithNoExecutedTests(String log) throws IOException {
        assertThat(parseLog(log).orElseThrow().counts().executed()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cargo | calc::tests::divides |
            go go-json go-verbose | example.test/app/calc.TestParser/writes | example.test/app/broken.(package)
            gradle gradle-events | MathTest > reads(int) > [2] 2 | SetupTest > initializationError
            jest jest-verbose vitest vitest-verbose | math.test.js > parser > numbers > reads | broken.test.js
            mocha mocha-dot | parser > numbers > reads | setup > "before all" hook for "queries"
            node-spec node-tap | divides #1 (by zero) | teardown
            node-spec node-tap | parser > numbers > reads | broken.test.mjs
            pytest pytest-all pytest-quiet pytest-verbose pytest-xdist | tests/test_math.py::TestParser::test_reads[1 - 2] |
            surefire surefire-quiet | app.MathTest.reads(int)[2] | app.SetupTest.initializationError
            surefire-2 | app.MathTest.divides | app.SetupTest
            unittest unittest-verbose | test_math.MathTest.test_reads | test_math.SetupTest.setUpClass
            """)
    void namesFailuresAlikeAtEveryVerbosity(String fixtures, String test, String suite) throws IOException {
        for (String fixture : List.of(fixtures.split(" "))) {
            TestReport report = parseFixture(fixture);

            assertThat(report.tests()).as(fixture).containsEntry(test, FAILED);
            assertThat(report.suiteNames()).doesNotContain(test);
            assertThat(report.tests().keySet()).noneMatch(name -> name.matches("(?i).*printed.*"));
            if (suite != null) {
                assertThat(report.tests()).containsEntry(suite, FAILED);
                assertThat(report.suiteNames()).contains(suite);
            }
        }
    }

    @Test
    void namesPassedAndSkippedTests() throws IOException {
        assertThat(getNames(parseFixture("node-spec"), PASSED))
                .containsExactlyElementsOf(getNames(parseFixture("node-tap"), PASSED))
                .contains("adds", "adds #2", "parent", "parent > child", "parser > reads")
                .doesNotContain("parser");
        assertThat(parseFixture("jest-verbose")).isEqualTo(parseFixture("vitest-verbose"));
        assertThat(getNames(parseFixture("jest-verbose"), SKIPPED))
                .containsExactly("math.test.js > ceils", "math.test.js > rounds");
        assertThat(getNames(parseFixture("mocha"), PASSED))
                .containsExactly("adds", "adds #2", "parser > numbers > writes", "parser > reads");
        assertThat(getNames(parseFixture("cargo"), PASSED))
                .containsExactly(
                        "api::adds",
                        "calc::tests::adds",
                        "calc::tests::panics",
                        "src/lib.rs - add",
                        "src/lib.rs - add #2");
        assertThat(parseFixture("go-json")).isEqualTo(parseFixture("go-verbose"));
        assertThat(parseFixture("pytest-xdist")).isEqualTo(parseFixture("pytest-verbose"));
        assertThat(parseFixture("surefire").tests()).containsEntry("app.MathTest.flakes", PASSED);
    }

    @ParameterizedTest
    @CsvSource({"pnpm,packages/", "yarn,@app/", "turbo,@app/", "lerna,@app/"})
    void separatesInterleavedPackagesByTheirPrefix(String fixture, String scope) throws IOException {
        TestReport report = parseFixture(fixture);

        assertThat(report.counts()).isEqualTo(new TestCounts(3, 1, 0));
        assertThat(report.tests())
                .containsEntry(scope + "calc > parser > writes", PASSED)
                .containsEntry(scope + "text > parser > writes", FAILED);
    }

    @Test
    void numbersRepeatedNamesIndependentlyOfTheOrderOfPackages() throws IOException {
        assertThat(parseFixture("npm-workspaces")).isEqualTo(parseFixture("lerna-grouped"));
        assertThat(getNames(parseFixture("npm-workspaces"), FAILED)).containsExactly("parser > writes");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ok  \tapp/calc\t0.01s", "ok  \tapp/calc\t(cached)", "> Task :test\n\nBUILD SUCCESSFUL in 2s"})
    void doesNotReadAPassWithoutCountsAsZeroTests(String log) throws IOException {
        TestReport report = parseLog(log).orElseThrow();

        assertThat(report.counts()).isEqualTo(new TestCounts(1, 0, 0));
        assertThat(report.exactCounts()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cargo", "go", "jest", "mocha-dot", "pytest-quiet", "surefire", "unittest"})
    void ignoresAnotherRunnersOutputThatAPassingTestPrints(String fixture) throws IOException {
        String log = "✔ first (1ms)\n" + readFixture(fixture + ".txt") + "✔ second (1ms)\n"
                + NODE_SUMMARY.formatted(2, 0, 2);

        assertThat(parseLog(log).orElseThrow().counts()).isEqualTo(new TestCounts(2, 0, 0));
    }

    @Test
    void ignoresAPytestSessionThatAPassingTestStarts() throws IOException {
        String log =
                "=== test session starts ===\n" + readFixture("pytest-verbose.txt") + "=== 1 passed in 0.50s ===\n";

        assertThat(parseLog(log).orElseThrow().counts()).isEqualTo(new TestCounts(1, 0, 0));
    }

    @Test
    void doesNotCountAnEmptySuite() throws IOException {
        TestReport report =
                parseLog("✔ parser (0.1ms)\n" + NODE_SUMMARY.formatted(0, 1, 0)).orElseThrow();

        assertThat(report.counts()).isEqualTo(TestCounts.ZERO);
        assertThat(report.tests()).isEmpty();
    }

    @Test
    void keepsPrintedObjectsPortsAndTempDirectoriesOutOfNames() throws IOException {
        String log = """
                  server
                {
                  pid: 4711
                }
                Error: closed
                    at Server.close (server.js:10:3)
                    ✔ serves /tmp/site-x8Fq/a.txt on localhost:43211 (52ms)

                  1 passing (60ms)
                """;

        assertThat(parseLog(log).orElseThrow().tests())
                .containsOnlyKeys("server > serves /tmp/DIR/a.txt on localhost:PORT");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "All checks passed\nOK",
                "✔ adds (1ms)\n✖ divides (2ms)",
                "FAIL: lint\nnot ok 1 - a",
                "3 tests completed"
            })
    void recognisesNothingWithoutASummary(String log) throws IOException {
        assertThat(parseLog(log)).isEmpty();
    }
}
