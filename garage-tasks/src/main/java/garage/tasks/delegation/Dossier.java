package garage.tasks.delegation;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Threads;
import garage.core.files.FileHistory;
import garage.core.files.Folder;
import garage.core.workspace.Area;
import garage.tasks.delegation.verify.RunLogs;
import garage.templates.git.IgnoredPaths;
import garage.templates.git.StateEditor;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the server keeps of one delegation, out of every sandbox's sight. */
record Dossier(String id, Folder folder) {
    static final String PATCH = "patch";
    /** For a review: the patch under review. */
    static final String REVIEWED = "reviewed";

    private static final String BASE = "base.json";

    private static final int MAX_OMITTED_PATHS = 100;
    private static final int MAX_IGNORED_PATHS = 5000;
    /** Running the tests creates these, in many directories, and nobody expects them in a patch. */
    private static final List<String> TOOL_CACHES = List.of("__pycache__/", ".pytest_cache/", ".pyc");

    /**
     * @param files the state of the workspace before the worker began
     * @param source the state before the set-up, which the patch applies to; null if that is {@code files}
     * @param testCommand as given or detected
     * @param environmentError why the set-up failed, if it did
     * @param ignoredPaths what git ignored in the workspace before the worker began
     */
    record Base(
            String commit,
            String files,
            @Nullable String source,
            @Nullable String testCommand,
            @Nullable String environmentError,
            @Nullable List<String> ignoredPaths) {}

    Dossier(Area area, String id) {
        this(id, new Folder(area.aside("delegation." + id)));
    }

    static String branch(String taskId) {
        return "garage/" + taskId;
    }

    String branch() {
        return branch(id);
    }

    /**
     * Writes the worker's changes so far to the file {@code name}, as a patch of the base commit.
     *
     * @return the paths at which the worker created something that the patch leaves out
     */
    List<String> writePatch(FileHistory files, Folder workspace, String name) throws InterruptedException {
        var base = base();
        String from = requireNonNullElse(base.source(), base.files());
        var editor = new StateEditor(history());
        var rebased = editor.rebaseChanges(from, base.files(), files.capture(history(), workspace));
        write(name, out -> files.diff(history(), from, rebased.state(), out));
        var ignoredBefore = Set.copyOf(Json.orNone(base.ignoredPaths()));
        return Stream.concat(
                        rebased.omittedDirectories().stream(),
                        listIgnoredPaths(workspace).stream()
                                .filter(path -> !ignoredBefore.contains(path)
                                        && TOOL_CACHES.stream().noneMatch(path::endsWith)))
                .limit(MAX_OMITTED_PATHS)
                .toList();
    }

    static List<String> listIgnoredPaths(Folder workspace) {
        return Threads.offload(() -> IgnoredPaths.listTopmost(workspace, MAX_IGNORED_PATHS));
    }

    void takeResultsOf(Dossier other) {
        var names =
                Stream.concat(Stream.of(PATCH), Stream.of(RunLogs.Kind.values()).map(RunLogs.Kind::getFileName));
        names.filter(name -> other.folder.stat(name).isPresent())
                .forEach(name -> write(name, out -> Files.copy(other.getPath(name), out)));
    }

    PatchSummary summary() {
        return Threads.offload(() -> {
            try {
                return PatchSummary.of(getPath(PATCH));
            } catch (IOException e) {
                throw new GarageException(UNAVAILABLE, "Cannot read the patch: " + e.getMessage());
            }
        });
    }

    Path getPath(String name) {
        return folder.root().resolve(name);
    }

    Path history() {
        return folder.root().resolve("history");
    }

    Base base() {
        return Json.MAPPER.readValue(folder.read(BASE, 32 << 20), Base.class);
    }

    void setBase(Base base) {
        write(BASE, out -> out.write(Json.bytes(base)));
    }

    interface Content {
        void writeTo(OutputStream out) throws IOException, InterruptedException;
    }

    /** Whole and on disk, or not at all. */
    void write(String name, Content content) {
        folder.create();
        try (var file = folder.stage(".")) {
            try (var out = new BufferedOutputStream(file.stream())) {
                content.writeTo(out);
            }
            file.sync();
            file.commit(name, null);
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot write the " + name + ": " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        }
    }
}
