package garage.tasks.delegation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.files.Name;
import garage.core.files.QuotedPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a patch changes. It is read a line at a time, so its size does not matter.
 *
 * @param files the first {@link #MAX_LISTED} of {@code paths}
 */
record PatchSummary(List<Change> files, List<String> paths, long added, long deleted) {
    private static final int MAX_LISTED = 1000;

    enum Status {
        ADDED,
        MODIFIED,
        DELETED
    }

    record Change(String path, Status status, long added, long deleted) {}

    static PatchSummary of(Path patch) throws IOException {
        var tally = new Tally();
        try (var lines = Files.newBufferedReader(patch, ISO_8859_1)) {
            var line = new StringBuilder();
            // Not readLine, which also ends a line at a carriage return.
            for (int next; (next = lines.read()) >= 0; ) {
                if (next == '\n') {
                    tally.read(line.toString());
                    line.setLength(0);
                } else if (line.length() < 40_000) {
                    line.append((char) next);
                }
            }
        }
        tally.endFile();
        return new PatchSummary(tally.files, tally.paths, tally.allAdded, tally.allDeleted);
    }

    int fileCount() {
        return paths.size();
    }

    String diffstat() {
        return fileCount() + (fileCount() == 1 ? " file" : " files") + " changed, +" + added + " -" + deleted;
    }

    private static final class Tally {
        final List<Change> files = new ArrayList<>();
        final List<String> paths = new ArrayList<>();
        long allAdded;
        long allDeleted;
        private @Nullable String path;
        private Status status = Status.MODIFIED;
        private boolean inHunks;
        private long added;
        private long deleted;

        void read(String line) {
            if (line.startsWith("diff --git ")) {
                endFile();
                // There are no renames, so the two names are the same, and the second is the second half.
                String names = line.substring("diff --git ".length());
                path = new Name(QuotedPath.unquote(names.substring(names.length() / 2 + 1)))
                        .toString()
                        .substring("b/".length());
            } else if (inHunks) {
                added += line.startsWith("+") ? 1 : 0;
                deleted += line.startsWith("-") ? 1 : 0;
            } else {
                inHunks = line.startsWith("@@ ");
                status = line.startsWith("new file mode")
                        ? Status.ADDED
                        : line.startsWith("deleted file mode") ? Status.DELETED : status;
            }
        }

        void endFile() {
            if (path != null) {
                paths.add(path);
                allAdded += added;
                allDeleted += deleted;
                if (files.size() < MAX_LISTED) {
                    files.add(new Change(path, status, added, deleted));
                }
            }
            status = Status.MODIFIED;
            inHunks = false;
            added = 0;
            deleted = 0;
        }
    }
}
