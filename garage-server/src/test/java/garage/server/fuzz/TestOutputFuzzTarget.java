package garage.server.fuzz;

import static garage.server.fuzz.FuzzTarget.checkInvariant;

import garage.tasks.delegation.verify.report.TestOutputParser;
import garage.tasks.delegation.verify.report.TestReport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

final class TestOutputFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() throws IOException {
        return readFixtures(".txt");
    }

    /** Reads the recorded outputs that the parsers' own tests use. */
    static List<byte[]> readFixtures(String extension) throws IOException {
        var fixtures = new ArrayList<byte[]>();
        try (var files =
                Files.list(Path.of("../garage-tasks/src/test/resources/garage/tasks/delegation/verify/report"))) {
            for (Path file : files.filter(path -> path.toString().endsWith(extension))
                    .sorted()
                    .toList()) {
                fixtures.add(Files.readAllBytes(file));
            }
        }
        return fixtures;
    }

    @Override
    public void parseInput(byte[] input) throws IOException {
        TestOutputParser.parse(new ByteArrayInputStream(input)).ifPresent(TestOutputFuzzTarget::checkReport);
    }

    static void checkReport(TestReport report) {
        long totalCount = (long) report.counts().executed() + report.counts().skipped();
        checkInvariant(report.tests().size() <= totalCount, "more tests are named than counted");
        checkInvariant(report.tests().keySet().containsAll(report.suiteNames()), "a suite name has no status");
    }
}
