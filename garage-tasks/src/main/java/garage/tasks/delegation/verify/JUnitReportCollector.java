package garage.tasks.delegation.verify;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Stat;
import garage.tasks.delegation.verify.report.JUnitXmlParser;
import garage.tasks.delegation.verify.report.TestReport;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the JUnit XML reports that were written in a checkout after this object was constructed. */
final class JUnitReportCollector {
    /** Installed packages, and the directories into which builds and tests copy their input files. */
    private static final Set<String> SKIPPED_DIRECTORIES = Set.of(
            ".git",
            "node_modules",
            ".venv",
            "venv",
            "site-packages",
            "classes",
            "test-classes",
            "resources",
            "testdata",
            "fixtures");

    private static final int MAX_DEPTH = 24;
    private static final int MAX_XML_FILES = 200_000;
    private static final int MAX_NAMED_TESTS = 200_000;

    private final Folder checkout;
    private final Map<String, Stat.Stamp> earlierStamps;

    JUnitReportCollector(Folder checkout) {
        this.checkout = checkout;
        earlierStamps = listXmlFiles();
    }

    Optional<TestReport> parseNewReports() {
        var reports = new ArrayList<TestReport>();
        int nameCount = 0;
        for (var file : listXmlFiles().entrySet()) {
            var report = file.getValue().equals(earlierStamps.get(file.getKey())) ? null : parseReport(file.getKey());
            if (report != null) {
                nameCount += report.tests().size();
                reports.add(nameCount > MAX_NAMED_TESTS ? new TestReport(report.counts(), Map.of()) : report);
            }
        }
        return reports.isEmpty() ? Optional.empty() : Optional.of(TestReport.merge(reports));
    }

    private @Nullable TestReport parseReport(String path) {
        try (var file = checkout.openFile(path);
                var input = Files.newInputStream(file.path())) {
            return JUnitXmlParser.parse(input).orElse(null);
        } catch (IOException | GarageException _) {
            return null; // The tests made it unreadable, which leaves their output and exit code.
        }
    }

    private Map<String, Stat.Stamp> listXmlFiles() {
        var stamps = new TreeMap<String, Stat.Stamp>();
        try (var root = checkout.open()) {
            addXmlFiles(root, "", 0, stamps);
        }
        return stamps;
    }

    private static void addXmlFiles(Handle directory, String prefix, int depth, Map<String, Stat.Stamp> stamps) {
        for (var entry : directory.list()) {
            String name = entry.name().toString();
            if (entry.kind() == FileKind.FILE && name.endsWith(".xml") && stamps.size() < MAX_XML_FILES) {
                directory.stat(entry.name()).ifPresent(stat -> stamps.put(prefix + name, stat.stamp()));
            } else if (entry.kind() == FileKind.FOLDER && depth < MAX_DEPTH && !SKIPPED_DIRECTORIES.contains(name)) {
                try (var child = directory.folder(entry.name())) {
                    addXmlFiles(child, prefix + name + "/", depth + 1, stamps);
                } catch (GarageException e) {
                    if (e.code().status() >= 500) {
                        throw e;
                    }
                }
            }
        }
    }
}
