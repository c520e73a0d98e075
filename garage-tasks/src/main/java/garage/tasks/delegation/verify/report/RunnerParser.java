package garage.tasks.delegation.verify.report;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses the console output of one test runner. It receives every line of a log, including those of other programs. */
interface RunnerParser {
    Pattern LABELLED_COUNT = Pattern.compile("(?<!\\d)(\\d{1,9}) ([a-z]++(?: (?:fail|passed|failed))?)");

    void parseLine(String line);

    /** Called at the end of the log, to complete a run that the last lines left open. */
    default void finish() {}

    /** Compiles a pattern in which a dot also matches the Unicode line separators, which a test name may contain. */
    static Pattern compilePattern(String regex) {
        return Pattern.compile(regex, Pattern.DOTALL);
    }

    /** Parses a list such as {@code 2 failed, 5 passed} into a count for each label. */
    static Map<String, Long> parseCounts(String text) {
        var counts = new HashMap<String, Long>();
        LABELLED_COUNT
                .matcher(text)
                .results()
                .forEach(match -> counts.put(match.group(2), Long.valueOf(match.group(1))));
        return counts;
    }

    static long sumCounts(Map<String, Long> counts, String... labels) {
        long sum = 0;
        for (String label : labels) {
            sum += counts.getOrDefault(label, 0L);
        }
        return sum;
    }

    static int measureIndent(String line) {
        int indent = 0;
        while (indent < line.length() && line.charAt(indent) == ' ') {
            indent++;
        }
        return indent;
    }
}
