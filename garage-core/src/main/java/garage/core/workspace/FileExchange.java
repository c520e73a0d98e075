package garage.core.workspace;

import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.StagedFile;
import garage.core.files.Stat;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The one folder of a workspace that clients put files into and take files from. */
public final class FileExchange {
    private static final int MAX_DEPTH = 64;
    private static final int MAX_LISTED = 100_000;

    @JsonNaming(SnakeCaseStrategy.class)
    public record Listed(String path, long size, Instant modifiedAt) {}

    private final Folder folder;

    public FileExchange(Folder workspace, String name) {
        folder = workspace.getSubdirectory(name);
    }

    /** Every regular file, however deep. Links are left out. */
    public List<Listed> list() {
        return Threads.offload(() -> {
            var files = new ArrayList<Listed>();
            if (folder.stat(".").isPresent()) {
                folder.walk(".", (path, stat) -> note(path, stat, files));
            }
            return files;
        });
    }

    /** Empty unless it is a regular file. */
    public Optional<Listed> find(String path) {
        try {
            return folder.stat(checked(path))
                    .filter(stat -> stat.kind() == FileKind.FILE)
                    .map(stat -> listed(path, stat));
        } catch (GarageException e) {
            return Optional.empty(); // A link has taken its place, or that of a folder above it.
        }
    }

    /** Whether the file is still there, with that size and time. */
    public boolean holds(Listed file) {
        return find(file.path()).filter(file::equals).isPresent();
    }

    /** Returns the directory's path as a sandbox's commands see it. */
    public Path getSandboxPath() {
        return Path.of(folder.shown());
    }

    public Path root() {
        return folder.root();
    }

    public Handle open(String path) {
        return folder.openFile(checked(path));
    }

    public void delete(String path) {
        if (!Threads.offload(() -> folder.delete(checked(path)))) {
            throw new GarageException(NOT_FOUND, "No such file or folder: " + path);
        }
    }

    public Upload upload() {
        return new Upload();
    }

    /** Files that arrive together. None appears until all have arrived, and closed before that, none does. */
    public final class Upload implements AutoCloseable {
        private record Part(String path, StagedFile file) {}

        private final List<Part> parts = new ArrayList<>();

        public StagedFile add(String name) {
            String path = checked(name);
            if (folder.stat(path).filter(stat -> stat.kind() == FileKind.FOLDER).isPresent()
                    || parts.stream()
                            .anyMatch(
                                    part -> part.path().startsWith(path + "/") || path.startsWith(part.path() + "/"))) {
                throw GarageException.invalid(path + " would be both a file and a folder");
            }
            folder.create();
            parts.add(new Part(path, folder.stage(".")));
            return parts.getLast().file();
        }

        public List<Listed> commit() {
            return Threads.offload(() -> {
                parts.forEach(part -> part.file().sync());
                return parts.stream()
                        .map(part -> listed(part.path(), part.file().commit(part.path(), null)))
                        .toList();
            });
        }

        /** Replaces nothing, and lists only the files whose names were free. */
        public List<Listed> commitIfAbsent() {
            return Threads.offload(() -> {
                parts.forEach(part -> part.file().sync());
                return parts.stream()
                        .flatMap(part ->
                                part.file().commitIfAbsent(part.path()).map(stat -> listed(part.path(), stat)).stream())
                        .toList();
            });
        }

        @Override
        public void close() {
            parts.forEach(part -> part.file().close());
        }
    }

    private String checked(String path) {
        String relative = path.startsWith("/") ? "" : folder.relative(path);
        var names = List.of(relative.split("/", -1));
        if (relative.isEmpty()
                || names.size() > MAX_DEPTH
                || names.stream().anyMatch(name -> StagedFile.isStaged(name) || name.getBytes(UTF_8).length > 255)) {
            throw GarageException.invalid("A file's name must be a relative path of at most " + MAX_DEPTH
                    + " parts, each of at most 255 bytes");
        }
        return relative;
    }

    private void note(String path, Stat stat, List<Listed> into) {
        String name = path.substring(path.lastIndexOf('/') + 1);
        if (into.size() > MAX_LISTED) {
            throw new GarageException(
                    TOO_LARGE, "There are more than " + MAX_LISTED + " files to list; have the agent archive them");
        } else if (StagedFile.isAbandoned(name)) {
            folder.delete(path);
        } else if (stat.kind() == FileKind.FILE && !StagedFile.isStaged(name)) {
            into.add(listed(path, stat));
        }
    }

    private static Listed listed(String path, Stat stat) {
        return new Listed(path, stat.size(), stat.modified());
    }
}
