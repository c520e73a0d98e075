package garage.tasks.delegation.verify.report;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One invocation of a runner: the results that were read line by line, and the summary, which overrides them. */
final class TestRun {
    /** A line that appears to report a result. A test may have printed it. */
    static final class Result {
        final String name;
        final long lineNumber;
        TestStatus status;
        boolean suite;

        /** Set by {@link NodeSpecParser}, which cannot tell a suite from a test with subtests until it has the summary. */
        boolean hasChildren;

        private Result(String name, TestStatus status, long lineNumber) {
            this.name = name;
            this.status = status;
            this.lineNumber = lineNumber;
        }
    }

    private final RunCollector collector;
    private final List<Result> results = new ArrayList<>();
    private final Map<String, Result> resultsByName = new HashMap<>();
    private @Nullable TestCounts summary;
    private boolean exactCounts = true;
    private boolean interleaved;
    private Consumer<TestRun> reconciler = _ -> {};
    private String namePrefix = "";
    private long headerLineNumber;
    private long summaryLineNumber;

    TestRun(RunCollector collector) {
        this.collector = collector;
    }

    /** Records that the current line is the runner's header, unless an earlier line was. */
    void markHeader() {
        if (headerLineNumber == 0) {
            headerLineNumber = collector.getLineNumber();
        }
    }

    void clearHeader() {
        headerLineNumber = 0;
    }

    /** Records that this run's lines alternate with those of others, so that it has no range of lines to itself. */
    void markInterleaved() {
        interleaved = true;
    }

    boolean isInterleaved() {
        return interleaved;
    }

    boolean hasHeader() {
        return headerLineNumber != 0;
    }

    /** Adds a result, even if one has the same name. It is not stored once the name budget is exhausted. */
    Result addResult(String name, TestStatus status) {
        var result = new Result(NameBudget.truncateName(name), status, collector.getLineNumber());
        if (collector.getBudget().tryReserve(result.name)) {
            results.add(result);
            resultsByName.put(result.name, result);
        }
        return result;
    }

    /** Adds a result, or replaces the status of the one that has this name. */
    Result putResult(String name, TestStatus status) {
        Result result = findResult(name);
        if (result == null) {
            return addResult(name, status);
        }
        result.status = status;
        return result;
    }

    void putSuiteFailure(String name) {
        putResult(name, TestStatus.FAILED).suite = true;
    }

    @Nullable
    Result findResult(String name) {
        return resultsByName.get(NameBudget.truncateName(name));
    }

    void removeResults(Predicate<Result> filter) {
        results.removeIf(filter);
        resultsByName.values().removeIf(filter);
    }

    List<Result> getResults() {
        return results;
    }

    TestCounts countResults() {
        TestCounts counts = TestCounts.ZERO;
        for (Result result : results) {
            counts = counts.plus(result.status, 1);
        }
        return counts;
    }

    /** Sets the runner's own counts, and records that the current line ends the run. */
    void setSummary(TestCounts counts) {
        summary = counts;
        summaryLineNumber = collector.getLineNumber();
    }

    /** Adds tests that the runner's summary omits. */
    void addToSummary(TestStatus status, int count) {
        summary = getSummary().plus(status, count);
    }

    boolean hasSummary() {
        return summary != null;
    }

    TestCounts getSummary() {
        return summary == null ? TestCounts.ZERO : summary;
    }

    /** Sets the step that compares the results with the summary, once those that belong to other runs are removed. */
    void setReconciler(Consumer<TestRun> reconciler) {
        this.reconciler = reconciler;
    }

    void reconcileResults() {
        reconciler.accept(this);
    }

    void markCountsInexact() {
        exactCounts = false;
    }

    void setNamePrefix(String prefix) {
        namePrefix = NameBudget.truncateName(prefix);
    }

    long getSummaryLineNumber() {
        return summaryLineNumber;
    }

    /** The first line that certainly belongs to this run. Without a header, results count only if the summary confirms them. */
    long findFirstLineNumber() {
        if (hasHeader()) {
            return headerLineNumber;
        }
        if (countResults().executed() != getSummary().executed()) {
            return summaryLineNumber;
        }
        return results.stream()
                .filter(result -> result.status != TestStatus.SKIPPED)
                .mapToLong(result -> result.lineNumber)
                .reduce(summaryLineNumber, Math::min);
    }

    /** If a status has more results than the summary counts, tests printed some of them, and none of them is named. */
    void appendTo(TestReportBuilder builder, String packagePrefix, NameBudget budget) {
        TestCounts resultCounts = countResults();
        builder.addCounts(getSummary(), exactCounts);
        for (Result result : results) {
            String name = NameBudget.truncateName(packagePrefix + namePrefix + result.name);
            if (resultCounts.getCount(result.status) <= getSummary().getCount(result.status)
                    && budget.tryReserve(name)) {
                builder.addTest(name, result.status, result.suite);
            }
        }
    }
}
