package garage.tasks.delegation.verify.report;

import static garage.tasks.delegation.verify.report.TestStatus.FAILED;
import static garage.tasks.delegation.verify.report.TestStatus.PASSED;
import static garage.tasks.delegation.verify.report.TestStatus.SKIPPED;

import java.util.regex.Pattern;

/** Parses {@code cargo test}. Names have the form {@code target::module::test}, or {@code file - item} for a doc test. */
final class CargoTestParser implements RunnerParser {
    private static final Pattern TARGET = Pattern.compile(" ++Running .*/(\\w++)-\\p{XDigit}{16}\\)?");
    private static final Pattern HEADER = Pattern.compile("running (\\d{1,9}) tests?");
    private static final Pattern SUMMARY = Pattern.compile(
            "test result: \\w++\\. (\\d{1,9}) passed; (\\d{1,9}) failed; (\\d{1,9}) ignored; (\\d{1,9}) measured");

    /** A doc test's line number changes with any edit above it. */
    private static final Pattern NAME_SUFFIX =
            Pattern.compile("(?: \\(line \\d++\\))?(?: - (?:should panic|compile fail|compile))?$");

    private final RunCollector collector;
    private TestRun run;
    private String targetPrefix = "";
    private long announcedCount = -1;
    private boolean inFailureList;

    CargoTestParser(RunCollector collector) {
        this.collector = collector;
        run = new TestRun(collector);
    }

    @Override
    public void parseLine(String line) {
        if (inFailureList && line.startsWith("    ")) {
            addFailure(line.strip());
            return;
        }
        inFailureList = run.hasHeader() && line.equals("failures:");
        if (line.startsWith("     Running ")) {
            var target = TARGET.matcher(line);
            targetPrefix = target.matches() ? target.group(1) + "::" : "";
        } else if (line.startsWith("   Doc-tests ")) {
            targetPrefix = "";
        } else if (line.startsWith("running ")) {
            parseHeader(line);
        } else if (line.startsWith("test result: ")) {
            parseSummary(line);
        } else if (line.startsWith("test ") && run.hasHeader()) {
            parseResult(line);
        }
    }

    private void parseHeader(String line) {
        var header = HEADER.matcher(line);
        if (header.matches()) {
            run = new TestRun(collector);
            run.markHeader();
            run.setNamePrefix(targetPrefix);
            announcedCount = Long.parseLong(header.group(1));
        }
    }

    /** With {@code --nocapture} a test's output precedes its outcome, so failures are taken from the final list. */
    private void parseResult(String line) {
        int end = line.indexOf(" ...", "test ".length());
        if (end > 0 && !line.substring(end).equals(" ... FAILED")) {
            run.addResult(
                    normalizeName(line.substring("test ".length(), end)),
                    line.startsWith(" ... ignored", end) ? SKIPPED : PASSED);
        }
    }

    private void addFailure(String text) {
        // The doc tests of one item share a name.
        if (text.contains(" (line ")) {
            run.addResult(normalizeName(text), FAILED);
        } else {
            run.putResult(text, FAILED);
        }
    }

    private static String normalizeName(String name) {
        return NAME_SUFFIX.matcher(name).replaceFirst("");
    }

    private void parseSummary(String line) {
        var summary = SUMMARY.matcher(line);
        if (!summary.lookingAt()) {
            return;
        }
        var counts = TestCounts.of(
                Long.parseLong(summary.group(1)) + Long.parseLong(summary.group(4)),
                Long.parseLong(summary.group(2)),
                Long.parseLong(summary.group(3)));
        // A summary that disagrees with the header was printed by a test.
        if (announcedCount < 0 || announcedCount == (long) counts.executed() + counts.skipped()) {
            run.setSummary(counts);
            run = collector.completeRun(run);
            announcedCount = -1;
        }
    }
}
