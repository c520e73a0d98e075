package garage.tasks.delegation.verify.report;

import java.io.IOException;
import java.io.InputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Parses a test command's combined stdout and stderr, in linear time and bounded memory. A run counts only if its runner
 * printed a summary. Several runs are summed, and a monorepo tool's line prefix becomes part of each name.
 */
public final class TestOutputParser {
    private static final int MAX_PACKAGE_COUNT = 1000;
    private static final int MAX_PREFIX_LENGTH = 200;

    /** pnpm announces a script as {@code directory script$ command}, and then prefixes {@code directory script: }. */
    private static final Pattern PNPM_ANNOUNCEMENT = Pattern.compile("(\\S{1,150}+ [\\w:.-]{1,49}+)\\$ ");

    /** The first prefixed line of a package in Turborepo, Yarn, Lerna or Nx. */
    private static final Pattern PREFIXED_ANNOUNCEMENT = Pattern.compile(
            "\\S+: (?:cache (?:miss|hit|bypass)|Process started|> \\S+ \\S|\\$ \\S|yarn run v)|(?:\\[?@[\\w.-]++/\\S+|\\[[\\w.-]++]): ");

    private final NameBudget budget = new NameBudget();
    private final RunCollector unprefixed = new RunCollector(budget);
    private final Map<String, RunCollector> collectorsByPrefix = new LinkedHashMap<>();
    private boolean packageLimitExceeded;

    private TestOutputParser() {}

    /** Returns empty if {@code log} has no output of a known runner. Does not close {@code log}. */
    public static Optional<TestReport> parse(InputStream log) throws IOException {
        var parser = new TestOutputParser();
        LogLineReader.readLines(log, parser::routeLine);
        return parser.buildReport();
    }

    private void routeLine(String line) {
        var announcement = PNPM_ANNOUNCEMENT.matcher(line);
        if (announcement.lookingAt()) {
            registerPrefix(announcement.group(1));
        }
        int prefixLength = line.indexOf(": ");
        if (prefixLength < 0 && line.endsWith(":")) {
            prefixLength = line.length() - 1;
        }
        if (prefixLength > 0 && prefixLength <= MAX_PREFIX_LENGTH) {
            String prefix = line.substring(0, prefixLength);
            if (!collectorsByPrefix.containsKey(prefix)
                    && PREFIXED_ANNOUNCEMENT.matcher(line).lookingAt()) {
                registerPrefix(prefix);
            }
            RunCollector collector = collectorsByPrefix.get(prefix);
            if (collector != null) {
                collector.parseLine(line.substring(Math.min(prefixLength + 2, line.length())));
                return;
            }
        }
        unprefixed.parseLine(line);
    }

    private void registerPrefix(String prefix) {
        if (collectorsByPrefix.size() < MAX_PACKAGE_COUNT) {
            collectorsByPrefix.computeIfAbsent(prefix, _ -> new RunCollector(budget));
        } else {
            packageLimitExceeded = true;
        }
    }

    private Optional<TestReport> buildReport() {
        var builder = new TestReportBuilder();
        builder.addCounts(TestCounts.ZERO, !packageLimitExceeded);
        var reportBudget = new NameBudget();
        boolean recognised = false;
        collectorsByPrefix.put("", unprefixed);
        for (var entry : collectorsByPrefix.entrySet()) {
            String packageName = entry.getKey().replaceFirst("^\\[(.*)]$", "$1").replaceFirst("[ :]test$", "");
            for (TestRun run : entry.getValue().finishRuns()) {
                run.appendTo(builder, packageName.isEmpty() ? "" : packageName + SuitePath.SEPARATOR, reportBudget);
                recognised = true;
            }
        }
        return recognised ? Optional.of(builder.build()) : Optional.empty();
    }
}
