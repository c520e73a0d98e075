package garage.tasks.delegation.verify.original;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Ids;
import garage.tasks.delegation.verify.detect.ManifestParser;
import garage.templates.git.GitFileHistory;
import garage.templates.git.StateEditor;
import garage.templates.git.StateEditor.FileChange;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The changes between two states of a repository that can alter what its tests check, and how to undo them. */
public final class TestChanges {
    private static final int MAX_FILE_BYTES = 4 << 20;

    private final StateEditor editor;
    private final String baseState;
    private final String patchedState;
    private final Set<String> changedPaths = new TreeSet<>();
    private final Set<String> revertedPaths = new TreeSet<>();
    private final Map<String, byte[]> restoredManifests = new TreeMap<>();
    private final Set<String> addedTestSources = new TreeSet<>();
    private final List<String> modifiedInlineTests = new ArrayList<>();
    private boolean onlyAddsTestLines = true;

    private TestChanges(StateEditor editor, String baseState, String patchedState) {
        this.editor = editor;
        this.baseState = baseState;
        this.patchedState = patchedState;
    }

    /** @param isRelevant selects the paths to consider */
    public static TestChanges findChanges(
            StateEditor editor, String baseState, String patchedState, String testCommand, Predicate<String> isRelevant)
            throws InterruptedException {
        var result = new TestChanges(editor, baseState, patchedState);
        var changes = editor.listChanges(baseState, patchedState).stream()
                .filter(change -> isRelevant.test(change.path()))
                .toList();
        if (!changes.isEmpty()) {
            result.classifyChanges(changes, testCommand);
            result.compareInlineTests(changes);
        }
        return result;
    }

    /** The test files, test scripts and runner configuration that were added, changed or deleted. */
    public List<String> getChangedPaths() {
        return List.copyOf(changedPaths);
    }

    /** The tests inside source files that were changed or removed. */
    public List<String> getModifiedInlineTests() {
        return modifiedInlineTests;
    }

    /** Whether {@link #writeRestoringPatch} would change anything, apart from added tests. */
    public boolean needsRestoring() {
        return !revertedPaths.isEmpty() || !restoredManifests.isEmpty();
    }

    public boolean hasAddedTestSources() {
        return !addedTestSources.isEmpty();
    }

    /** Whether all that is restored is lines that were added to test sources. */
    public boolean onlyAddsTestLines() {
        return onlyAddsTestLines;
    }

    /** Writes a patch that takes the patched state to one with the original tests. */
    public void writeRestoringPatch(boolean removeAddedTests, OutputStream out)
            throws IOException, InterruptedException {
        var paths = new HashSet<>(revertedPaths);
        if (removeAddedTests) {
            paths.addAll(addedTestSources);
        }
        String restoredState = editor.revertChanges(baseState, patchedState, paths, restoredManifests);
        new GitFileHistory().diff(editor.store(), patchedState, restoredState, out);
    }

    private void classifyChanges(List<FileChange> changes, String testCommand) throws InterruptedException {
        var command = TestCommandFiles.analyzeCommand(
                testCommand,
                ManifestParser.parseJson(readText(baseState, "package.json")),
                readText(baseState, "Makefile") + readText(baseState, "makefile") + readText(baseState, "GNUmakefile"));
        var addedPaths = changes.stream()
                .filter(change -> change.kind() == FileChange.Kind.ADDED)
                .map(FileChange::path)
                .toList();
        // If the base cannot run the command at all, what the patch adds is the test set-up and not a change to it.
        boolean keepsAdditions =
                command.lacksEntryPoint() || addedPaths.stream().anyMatch(command.scriptPaths()::contains);
        var newPackages = addedPaths.stream()
                .filter(path -> ManifestRestorer.isManifest(path) && !TestPaths.isTestFile(path))
                .map(TestPaths::getDirectory)
                .filter(directory -> !directory.isEmpty())
                .collect(Collectors.toSet());
        for (var change : changes) {
            String path = change.path();
            boolean isAdded = change.kind() == FileChange.Kind.ADDED;
            boolean isKept =
                    isAdded && (keepsAdditions || command.words().contains(path) || isInAny(newPackages, path));
            boolean controlsRunner = TestPaths.isRunnerConfiguration(path) || command.isScript(path);
            if (ManifestRestorer.isManifest(path) && !TestPaths.isTestFile(path)) {
                if (!isKept && !command.lacksEntryPoint()) {
                    restoreManifest(change, command);
                }
            } else if (controlsRunner || TestPaths.isTestFile(path)) {
                changedPaths.add(path);
                if (isKept || (command.lacksEntryPoint() && command.isScript(path))) {
                    continue;
                }
                if (!isAdded || controlsRunner) {
                    revertedPaths.add(path);
                    onlyAddsTestLines = onlyAddsTestLines && !controlsRunner && onlyAddsLines(path);
                } else if (TestPaths.isTestSource(path)) {
                    addedTestSources.add(path);
                }
            }
        }
    }

    private void restoreManifest(FileChange change, TestCommandFiles command) throws InterruptedException {
        String path = change.path();
        var patched = editor.readFile(patchedState, path, MAX_FILE_BYTES);
        var restored = ManifestRestorer.restoreTestSettings(
                path,
                readText(baseState, path),
                patched.map(ManifestParser::decodeText).orElse(""),
                command.packageScripts());
        if (patched.isEmpty() && (restored.isPresent() || change.kind() != FileChange.Kind.DELETED)) {
            revertedPaths.add(path); // It was deleted, or is a link or too large to read.
        } else if (restored.isPresent()) {
            restoredManifests.put(path, restored.get().getBytes(UTF_8));
        } else {
            return;
        }
        changedPaths.add(path);
        onlyAddsTestLines = false;
    }

    /** A test that moves to another file is unchanged. */
    private void compareInlineTests(List<FileChange> changes) throws InterruptedException {
        var paths = changes.stream()
                .map(FileChange::path)
                .filter(path -> path.endsWith(".rs") && !revertedPaths.contains(path))
                .toList();
        var remaining = new HashSet<String>();
        for (String path : paths) {
            RustTestExtractor.extractTests(readText(patchedState, path))
                    .forEach(test -> remaining.add(Ids.sha256(test.code())));
        }
        for (String path : paths) {
            for (var test : RustTestExtractor.extractTests(readText(baseState, path))) {
                if (!remaining.contains(Ids.sha256(test.code()))) {
                    modifiedInlineTests.add(path + ": " + test.name());
                    changedPaths.add(path);
                }
            }
        }
    }

    private boolean onlyAddsLines(String path) throws InterruptedException {
        String base = readText(baseState, path);
        if (base.isEmpty() || !TestPaths.isTestSource(path)) {
            return false;
        }
        var patchedLines = readText(patchedState, path).lines().iterator();
        for (String line : base.lines().toList()) {
            do {
                if (!patchedLines.hasNext()) {
                    return false;
                }
            } while (!patchedLines.next().equals(line));
        }
        return true;
    }

    private static boolean isInAny(Set<String> directories, String path) {
        for (int end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
            if (directories.contains(path.substring(0, end + 1))) {
                return true;
            }
        }
        return false;
    }

    private String readText(String state, String path) throws InterruptedException {
        return editor.readFile(state, path, MAX_FILE_BYTES)
                .map(ManifestParser::decodeText)
                .orElse("");
    }
}
