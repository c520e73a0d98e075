package garage.tasks.delegation.verify.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/** Passes the output of one package to every runner's parser, and collects the runs that they recognise. */
final class RunCollector {
    private final NameBudget budget;
    private final List<RunnerParser> parsers;
    private final List<TestRun> runs = new ArrayList<>();
    private long lineNumber;

    /** The sum of the runs that did not fit into the budget. */
    private final TestRun overflow;

    RunCollector(NameBudget budget) {
        this.budget = budget;
        overflow = new TestRun(this);
        parsers = List.of(
                new NodeSpecParser(this),
                new TapParser(this),
                new JestParser(this),
                new VitestParser(this),
                new MochaParser(this),
                new PytestParser(this),
                new UnittestParser(this),
                new SurefireParser(this),
                new GradleParser(this),
                new GoTestParser(this),
                new CargoTestParser(this));
    }

    void parseLine(String line) {
        lineNumber++;
        for (RunnerParser parser : parsers) {
            parser.parseLine(line);
        }
    }

    long getLineNumber() {
        return lineNumber;
    }

    NameBudget getBudget() {
        return budget;
    }

    /** Accepts {@code run} if it has a summary, and returns an empty run to follow it. */
    TestRun completeRun(TestRun run) {
        if (run.hasSummary()) {
            if (budget.tryReserve("")) {
                runs.add(run);
            } else {
                overflow.setSummary(overflow.getSummary().plus(run.getSummary()));
                overflow.markCountsInexact();
            }
        }
        return new TestRun(this);
    }

    /** Records a run in which the runner found no test. */
    void addEmptyRun() {
        var run = new TestRun(this);
        run.setSummary(TestCounts.ZERO);
        completeRun(run);
    }

    /** Ends the log, and returns its runs. A run inside another is text that a test printed, and is omitted. */
    List<TestRun> finishRuns() {
        parsers.forEach(RunnerParser::finish);
        runs.sort(Comparator.comparingLong(TestRun::getSummaryLineNumber));
        var outerRuns = new ArrayList<TestRun>();
        var lastLinesByFirstLine = new TreeMap<Long, Long>();
        for (TestRun run : runs) {
            if (run.isInterleaved()) {
                outerRuns.add(run);
                continue;
            }
            // Runners share symbols, so a parser may have taken results from the lines of an earlier run.
            run.removeResults(result -> {
                var range = lastLinesByFirstLine.floorEntry(result.lineNumber);
                return range != null && result.lineNumber < range.getValue();
            });
            run.reconcileResults();
            long firstLine = run.findFirstLineNumber();
            while (!outerRuns.isEmpty() && outerRuns.getLast().getSummaryLineNumber() > firstLine) {
                outerRuns.removeLast();
            }
            outerRuns.add(run);
            lastLinesByFirstLine.tailMap(firstLine, true).clear();
            lastLinesByFirstLine.put(firstLine, run.getSummaryLineNumber());
        }
        if (overflow.hasSummary()) {
            outerRuns.add(overflow);
        }
        return outerRuns;
    }
}
