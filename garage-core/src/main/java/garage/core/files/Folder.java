package garage.core.files;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A folder that no path can lead out of, though its contents are hostile and may change at any moment. Paths are
 * relative to it, or absolute within it. Links are followed as far as they stay inside.
 *
 * @param root an absolute path with no link in it; if one appears there, every call is refused
 * @param mounts how a sandbox shows it and the folders beside it, whose paths then work too. A link stays in its own
 * @param writeCheck receives the real path of each entry that is about to be written or deleted, and throws to refuse it
 */
public record Folder(
        Path root, List<Mount> mounts, @Nullable Consumer<Path> writeCheck) {
    private static final int MAX_LINKS = 40;
    private static final int MAX_PATH = 4096;

    public Folder(Path root) {
        this(root, List.of());
    }

    public Folder(Path root, List<Mount> mounts) {
        this(root, mounts, null);
    }

    /** A name in an open folder. */
    record Place(Handle folder, Name name) implements AutoCloseable {
        @Override
        public void close() {
            folder.close();
        }
    }

    /** Makes one of the server's own folders, closed to other users, and returns its real path. */
    public static Path createPrivate(Path path) {
        try {
            if (!Files.isDirectory(path)) {
                Files.createDirectories(
                        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
            return path.toRealPath();
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot make the folder " + path + " (" + e + ")");
        }
    }

    /** With the links resolved in as much of it as exists. */
    public static Path real(Path path) {
        Path absolute = path.toAbsolutePath();
        try {
            return absolute.toRealPath();
        } catch (IOException e) {
            return real(requireNonNull(absolute.getParent()))
                    .resolve(absolute.getFileName())
                    .normalize();
        }
    }

    /** The folder that this real path is in. */
    public static Folder above(Path path) {
        return new Folder(requireNonNull(path.getParent()));
    }

    /** The path at which commands find it. */
    public String shown() {
        for (var mount : mounts) {
            if (mount.source().equals(root)) {
                return mount.path();
            }
        }
        return root.toString();
    }

    /** Returns the directory {@code name} in this one, with the path at which commands find it. */
    public Folder getSubdirectory(String name) {
        Path source = root.resolve(name);
        return mounts.isEmpty()
                ? new Folder(source)
                : new Folder(source, List.of(new Mount(name, shown() + "/" + name, source, true)));
    }

    /** Removes a leading {@link #shown} or {@link #root} from {@code path}. Any other path is returned unchanged. */
    public String stripRoot(String path) {
        for (String prefix : List.of(shown() + "/", root + "/")) {
            if ((path + "/").startsWith(prefix)) {
                return path.substring(Math.min(prefix.length(), path.length()));
            }
        }
        return path;
    }

    /** Returns whether a directory above this one has an entry {@code name}. Nothing is opened. */
    public boolean hasAncestorContaining(String name) {
        return Stream.iterate(root.getParent(), Objects::nonNull, Path::getParent)
                .anyMatch(ancestor -> Files.exists(ancestor.resolve(name)));
    }

    public Folder withMount(Mount mount) {
        return new Folder(root, Stream.concat(mounts.stream(), Stream.of(mount)).toList(), writeCheck);
    }

    public Optional<Mount> mount(String name) {
        return mounts.stream().filter(mount -> mount.name().equals(name)).findFirst();
    }

    /** The other mount that this path is in, or else this folder. */
    public Folder holding(String path) {
        for (var mount : mounts) {
            // The workspace may lie under the sandbox's own /tmp.
            if (mount.holds(path) && (mount.opener() == null || stripRoot(path).equals(path))) {
                return mount.path().equals(shown()) ? this : new Folder(mount.source(), List.of(mount));
            }
        }
        return this;
    }

    /** Makes the folder itself, and those above it, where they are missing. */
    public void create() {
        openRoot(true).close();
    }

    /** Removes the folder itself with all that is in it, if it is there. */
    public void remove() {
        above(root).delete(root.toString());
    }

    /** Returns once the names in it are on disk. */
    public void sync() throws IOException {
        try (var entries = FileChannel.open(root)) {
            entries.force(true);
        }
    }

    /** Of its own entries, in order. */
    public List<String> names() {
        try (var open = open()) {
            return open.list().stream().map(entry -> entry.name().toString()).toList();
        }
    }

    public Handle open() {
        return openRoot(false);
    }

    public Handle openFolder(String path) {
        try (var place = locate(path, true, false)) {
            return place.folder().folder(place.name());
        }
    }

    /** Opens a regular file for reading. */
    public Handle openFile(String path) {
        try (var place = locate(path, true, false)) {
            var file = place.folder().file(place.name());
            var kind = file.stat().kind();
            if (kind != FileKind.FILE) {
                file.close();
                throw new GarageException(
                        NOT_FOUND, path + (kind == FileKind.FOLDER ? " is a folder" : " is not a regular file"));
            }
            return file;
        }
    }

    public Optional<Stat> stat(String path) {
        try (var place = locate(path, true, false)) {
            return place.folder().stat(place.name());
        } catch (GarageException e) {
            if (e.code() == NOT_FOUND) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** The first {@code limit} bytes of a file. */
    public byte[] read(String path, int limit) {
        try (var file = openFile(path)) {
            return file.read((int) Math.min(file.stat().size(), limit));
        }
    }

    /** The same as text, without the space around it. */
    public String readText(String path, int limit) {
        return new String(read(path, limit), UTF_8).strip();
    }

    /** Replaces a file in one step, keeping its mode, and makes the folders above it. */
    public void write(String path, byte[] content, @Nullable Integer newMode) {
        try (var place = locate(path, true, true);
                var file = new StagedFile(this, place.folder().folder(Name.SELF))) {
            file.write(ByteBuffer.wrap(content));
            file.commit(place, newMode);
        }
    }

    /** Begins a file in the given folder, to be named once it is whole. */
    public StagedFile stage(String folder) {
        return new StagedFile(this, openFolder(folder));
    }

    /** Begins a file in an open folder within this one. */
    public StagedFile stage(Handle folder) {
        return new StagedFile(this, folder.folder(Name.SELF));
    }

    /** Removes a file, a link, or a folder with all that is in it. Returns false if there was none. */
    public boolean delete(String path) {
        requireWritable(path);
        try (var place = locate(path, false, false)) {
            if (place.name().equals(Name.SELF)) {
                throw GarageException.invalid("Name a file or a folder to delete");
            }
            checkWrite(place.folder(), place.name().toString());
            var found = place.folder().stat(place.name());
            found.ifPresent(stat -> Trees.delete(place.folder(), new Handle.Entry(place.name(), stat.kind())));
            return found.isPresent();
        } catch (GarageException e) {
            if (e.code() == NOT_FOUND) {
                return false;
            }
            throw e;
        }
    }

    /** Copies a file or a folder to this path, making the folders above it. A folder is merged into one that is there. */
    public void copyIn(Folder source, String from, String to) {
        try (var origin = source.locate(from, true, false);
                var target = locate(to, true, true)) {
            var kind = origin.folder()
                    .stat(origin.name())
                    .orElseThrow(() -> new GarageException(NOT_FOUND, "No such file or folder: " + from))
                    .kind();
            TreeCopy.copy(origin.folder(), new Handle.Entry(origin.name(), kind), target.folder(), target.name());
        }
    }

    /** Moves what another folder holds into the folder at this path, which is made if need be. Nothing is replaced. */
    public void moveIn(Folder source, String to) {
        try (var origin = source.open();
                var place = locate(to, true, true)) {
            place.folder().makeFolder(place.name());
            try (var target = place.folder().folder(place.name())) {
                var entries = origin.list();
                for (var entry : entries) {
                    if (target.stat(entry.name()).isPresent()) {
                        throw GarageException.invalid(relative(to + "/" + entry.name()) + " exists already");
                    }
                }
                for (var entry : entries) {
                    if (!origin.tryMove(entry.name(), target, entry.name())) {
                        TreeCopy.copy(origin, entry, target, entry.name());
                    }
                }
            }
        }
    }

    /** Replaces this folder, which must be empty, by one from within another. */
    public void takeOver(Folder source, String name) {
        try (var origin = source.open();
                var parent = above(root).open()) {
            var own = Name.of(root.getFileName().toString());
            if (!origin.tryMove(Name.of(name), parent, own)) {
                copyIn(source, name, ".");
            }
        }
    }

    /** Gives each entry beneath the folder at this path, in order of name, with its path from there. */
    public void walk(String path, BiConsumer<String, Stat> visitor) {
        try (var top = openFolder(path)) {
            Trees.walk(top, "", visitor, 0);
        }
    }

    /** Makes the links that name something in this folder by its absolute path relative, so that they hold in a copy. */
    public void makeLinksRelative() {
        walk(".", (path, stat) -> {
            if (stat.kind() == FileKind.LINK && path.indexOf('\ufffd') < 0) {
                try (var place = locate(path, false, false)) {
                    String target = place.folder().linkTarget(place.name()).raw();
                    String own = Name.of(root + "/").raw();
                    if (target.startsWith(own)) {
                        place.folder().remove(new Handle.Entry(place.name(), FileKind.LINK));
                        place.folder()
                                .makeLink(
                                        place.name(),
                                        new Name("./"
                                                + "../".repeat((int) path.chars()
                                                        .filter(c -> c == '/')
                                                        .count()) + target.substring(own.length())));
                    }
                }
            }
        });
    }

    /** The space that the files beneath take, about. */
    public long diskUse() {
        var total = new AtomicLong();
        walk(".", (_, stat) -> total.addAndGet(Math.ceilDiv(stat.size(), 4096) * 4096));
        return total.get();
    }

    /** The path as seen from the root, with no {@code .} or {@code ..} in it. Links are not looked at. One in another mount stays absolute. */
    public String relative(String path) {
        var other = holding(path);
        if (!other.equals(this)) {
            String normalized = other.shown() + "/" + other.relative(path);
            return holding(normalized).equals(this) ? relative(normalized) : normalized;
        }
        var kept = new ArrayList<String>();
        for (String step : steps(path, path)) {
            if (!step.equals("..")) {
                kept.add(step);
            } else if (kept.isEmpty()) {
                throw outside(path);
            } else {
                kept.removeLast();
            }
        }
        return String.join("/", kept);
    }

    /** Returns {@link #relative} of the entry that {@code path} reaches through links, whether or not it exists. */
    public String resolveLinks(String path) {
        String lexical = relative(path);
        var missingNames = new ArrayDeque<String>();
        for (String prefix = lexical; !prefix.isEmpty() && !prefix.startsWith("/"); ) {
            try (var entry = locate(prefix, true, false)) {
                Path real = Files.readSymbolicLink(entry.folder().path())
                        .resolve(entry.name().toString());
                return relative(real + "/" + String.join("/", missingNames));
            } catch (GarageException | IOException | InvalidPathException e) {
                int slashIndex = prefix.lastIndexOf('/');
                missingNames.addFirst(prefix.substring(slashIndex + 1));
                prefix = prefix.substring(0, Math.max(0, slashIndex));
            }
        }
        return lexical;
    }

    Place locate(String path, boolean followLast, boolean makeFolders) {
        if (makeFolders) {
            requireWritable(path);
        }
        var other = holding(path);
        if (!other.equals(this)) {
            return other.locate(path, followLast, makeFolders);
        }
        var ahead = new ArrayDeque<>(steps(relative(path), path));
        var trail = new ArrayList<Handle>();
        trail.add(openRoot(false));
        try {
            int detours = 0;
            while (!ahead.isEmpty()) {
                String step = ahead.removeFirst();
                if (step.equals("..")) {
                    if (trail.size() == 1) {
                        throw outside(path);
                    }
                    trail.removeLast().close();
                    continue;
                }
                var here = trail.getLast();
                var name = Name.of(step);
                var next = ahead.isEmpty() ? null : here.folderOrNull(name);
                if (next != null) {
                    trail.add(next);
                    continue;
                }
                var kind = here.stat(name).map(Stat::kind).orElse(null);
                if (kind == FileKind.LINK && (followLast || !ahead.isEmpty())) {
                    if (++detours > MAX_LINKS) {
                        throw GarageException.invalid("Too many links in " + path);
                    }
                    String target = here.linkTarget(name).toString();
                    steps(target, path).reversed().forEach(ahead::addFirst);
                    while (target.startsWith("/") && trail.size() > 1) {
                        trail.removeLast().close();
                    }
                } else if (ahead.isEmpty()) {
                    if (makeFolders) {
                        checkWrite(here, step);
                    }
                    return new Place(trail.removeLast(), name);
                } else {
                    if (kind == null && makeFolders) {
                        checkWrite(here, step + "/" + String.join("/", ahead));
                        here.makeFolder(name);
                    }
                    trail.add(here.folder(name));
                }
            }
            return new Place(trail.removeLast(), Name.SELF);
        } finally {
            trail.forEach(Handle::close);
        }
    }

    private List<String> steps(String path, String asked) {
        if (path.indexOf('\0') >= 0 || path.length() > MAX_PATH) {
            throw GarageException.invalid("A path may have at most " + MAX_PATH + " characters, and no NUL");
        }
        String within = stripRoot(path);
        if (path.startsWith("/") && within.equals(path)) {
            throw outside(asked);
        }
        var steps = new ArrayList<>(List.of(within.split("/", -1)));
        steps.removeIf(step -> step.isEmpty() || step.equals("."));
        return steps;
    }

    private Handle openRoot(boolean make) {
        for (var mount : mounts) {
            if (mount.opener() != null && mount.source().equals(root)) {
                return mount.opener().get();
            }
        }
        var here = Handle.root();
        for (Path step : root) {
            try (var above = here) {
                var name = Name.of(step.toString());
                here = above.folderOrNull(name);
                if (here == null) {
                    if (make) {
                        above.makeFolder(name);
                    }
                    here = above.folder(name);
                }
            }
        }
        return here;
    }

    private void checkWrite(Handle directory, String relativePath) {
        if (writeCheck != null) {
            try {
                writeCheck.accept(Files.readSymbolicLink(directory.path())
                        .resolve(relativePath)
                        .normalize());
            } catch (IOException | InvalidPathException e) {
                throw GarageException.invalid("Cannot resolve the path " + relativePath);
            }
        }
    }

    private void requireWritable(String path) {
        for (var mount : mounts) {
            if (!mount.writable() && mount.holds(path)) {
                throw new GarageException(FORBIDDEN, mount.path() + " is read-only");
            }
        }
    }

    private GarageException outside(String path) {
        return GarageException.invalid(path + " leads outside " + shown());
    }
}
