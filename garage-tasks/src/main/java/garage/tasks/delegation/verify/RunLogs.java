package garage.tasks.delegation.verify;

import garage.core.files.Folder;
import java.nio.file.Path;
import java.util.function.Consumer;

/**
 * Where a delegation's logs and progress go.
 *
 * @param directory one that no sandbox sees
 * @param progressListener receives the name of the current log and its latest line, on any thread
 */
public record RunLogs(Folder directory, Consumer<String> progressListener) {
    public enum Kind {
        /** The base's set-up, followed by that of each tree that was tested. */
        SETUP("setup.log", "set-up"),
        BASELINE("baseline.log", "baseline tests"),
        PATCHED("test.log", "tests"),
        ORIGINAL("original-test.log", "original tests");

        private final String fileName;
        private final String label;

        Kind(String fileName, String label) {
            this.fileName = fileName;
            this.label = label;
        }

        public String getFileName() {
            return fileName;
        }
    }

    /** Opens the log for appending. */
    LogWriter openLog(Kind kind) {
        directory.create();
        progressListener.accept(kind.label);
        return new LogWriter(getPath(kind), line -> progressListener.accept(kind.label + ": " + line));
    }

    void deleteLog(Kind kind) {
        directory.create();
        directory.delete(kind.fileName);
    }

    Path getPath(Kind kind) {
        return directory.root().resolve(kind.fileName);
    }

    /** Replaces the log by a copy of a cached one. */
    void restoreLog(Kind kind, Folder cache, String name) {
        deleteLog(kind);
        directory.copyIn(cache, name, kind.fileName);
    }

    void saveLog(Kind kind, Folder cache, String name) {
        cache.delete(name);
        cache.copyIn(directory, kind.fileName, name);
    }
}
