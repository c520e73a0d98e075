package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Parses the TAP reporter of node:test. Names have the form {@code suite > test}. */
final class TapParser implements RunnerParser {
    private static final String SUBTEST = "# Subtest: ";
    private static final Pattern TEST_POINT = RunnerParser.compilePattern("(not )?ok \\d++(?: -)?(?: (.*+))?");
    private static final Pattern DIRECTIVE = Pattern.compile("(?i) # (?:(SKIP|TODO)\\b|EXPECTED FAILURE)");
    private static final Pattern ESCAPED_CHARACTER = Pattern.compile("\\\\([\\\\#])");

    /** A result line. The YAML block after it says whether it is a suite. */
    private record TestPoint(int indent, String name, TestStatus status) {}

    private final RunCollector collector;
    private final NodeSummary summary = new NodeSummary("#");
    private final SuitePath path = new SuitePath();
    private TestRun run;
    private @Nullable TestPoint pending;
    private boolean inYamlBlock;
    private boolean isSuite;
    private boolean childFailed;
    private int suiteFailureCount;

    TapParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        int indent = RunnerParser.measureIndent(line);
        if (pending != null) {
            if (indent == pending.indent() + 2 && (inYamlBlock || line.startsWith("---", indent))) {
                String field = line.substring(indent);
                inYamlBlock = !field.equals("...");
                isSuite |= field.equals("type: 'suite'");
                childFailed |= field.equals("failureType: 'subtestsFailed'");
                return;
            }
            if (inYamlBlock && (line.isEmpty() || indent > pending.indent())) {
                return;
            }
            addTestPoint(pending);
        }
        if (line.startsWith("TAP version ")) {
            finish();
            run.markHeader();
        } else if (run.hasSummary() && line.startsWith("# tests ")) {
            finish();
        }
        if (summary.parseCounter(line, run)) {
            return;
        }
        if (line.startsWith(SUBTEST, indent)) {
            path.openSuite(indent, unescapeName(line.substring(indent + SUBTEST.length())));
        } else if (line.startsWith("ok ", indent) || line.startsWith("not ok ", indent)) {
            parseTestPoint(indent, line.substring(indent));
        }
    }

    private void parseTestPoint(int indent, String text) {
        var match = TEST_POINT.matcher(text);
        if (!match.matches()) {
            return;
        }
        if (run.hasSummary()) {
            finish();
        }
        String name = match.group(2) == null ? "" : match.group(2);
        TestStatus status = match.group(1) == null ? PASSED : FAILED;
        var directive = DIRECTIVE.matcher(name);
        if (directive.find()) {
            status = directive.group(1) == null ? status : SKIPPED;
            name = name.substring(0, directive.start());
        }
        pending = new TestPoint(indent, path.qualifyName(indent, unescapeName(name)), status);
    }

    private void addTestPoint(TestPoint point) {
        if (!isSuite) {
            run.addResult(point.name(), point.status()).suite = NodeSummary.isTestFile(point.name());
        } else if (point.status() == FAILED && !childFailed) {
            run.addResult(point.name(), FAILED).suite = true;
            suiteFailureCount++;
        }
        pending = null;
        inYamlBlock = false;
        isSuite = false;
        childFailed = false;
    }

    @Override
    public void finish() {
        if (run.hasSummary()) {
            run.addToSummary(FAILED, suiteFailureCount);
        }
        suiteFailureCount = 0;
        run = collector.completeRun(run);
    }

    private static String unescapeName(String name) {
        return ESCAPED_CHARACTER.matcher(name).replaceAll("$1");
    }
}
