package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.eclipse.jgit.lib.Constants.OBJ_BLOB;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.Channels;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.errors.ConfigInvalidException;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.CoreConfig.EolStreamType;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.eclipse.jgit.util.RawParseUtils;
import org.eclipse.jgit.util.io.EolStreamTypeUtil;

/**
 * Writes a tree into an empty folder. Each name is checked, and each file, link and folder is created only if nothing is
 * there, in a folder just made here. So no write passes through a link, even in a tree that holds one name twice.
 */
final class Checkout {
    private static final int MAX_DEPTH = 256;
    private static final int MAX_NAME = 255;
    private static final int MAX_LINK = 4095;
    private static final int MAX_SETTINGS = 1 << 20;
    private static final ObjectChecker NAMES = new ObjectChecker().setSafeForMacOS(true);
    private static final Set<StandardOpenOption> NEW_FILE = Set.of(CREATE_NEW, WRITE);
    // Less the umask, as git does.
    private static final FileAttribute<?>[] EXECUTABLE = {
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxrwxrwx"))
    };
    private static final FileAttribute<?>[] PLAIN = {};

    record Gitlink(Path folder, ObjectId commit) {}

    /** An empty file that awaits its content. */
    record LfsFile(Path file, String path, LfsPointer pointer) {}

    private final ObjectReader objects;
    private final Budget budget;
    private final List<DirCacheEntry> entries = new ArrayList<>();
    private final List<LfsFile> lfsFiles = new ArrayList<>();
    private final Map<String, Gitlink> gitlinks = new HashMap<>();
    private ObjectId root = ObjectId.zeroId();

    Checkout(ObjectReader objects, Budget budget) {
        this.objects = objects;
        this.budget = budget;
    }

    void write(ObjectId tree, Path folder) throws IOException {
        root = tree;
        write(tree, folder, new byte[0], Attributes.NONE, 0);
    }

    List<DirCacheEntry> entries() {
        return entries;
    }

    List<LfsFile> lfsFiles() {
        return lfsFiles;
    }

    /** By path. */
    Map<String, Gitlink> gitlinks() {
        return gitlinks;
    }

    /** A file at the top of the tree, in git's config format. Its includes are not followed. */
    Config config(String name) throws IOException {
        var config = new Config();
        try {
            config.fromText(RawParseUtils.decode(settings(root, name)));
        } catch (ConfigInvalidException e) {
            throw Failures.of(name + " is malformed");
        }
        return config;
    }

    /** Not empty, {@code .} or {@code ..}, without a slash, and nothing that some file system reads as {@code .git}. */
    static boolean isSafeName(byte[] name) {
        try {
            NAMES.checkPathSegment(name, 0, name.length);
            return name.length <= MAX_NAME;
        } catch (CorruptObjectException e) {
            return false;
        }
    }

    private void write(ObjectId tree, Path folder, byte[] prefix, Attributes inherited, int depth) throws IOException {
        if (depth > MAX_DEPTH) {
            throw Failures.of("its folders are nested more than " + MAX_DEPTH + " deep");
        }
        var attributes = inherited.with(RawParseUtils.decode(prefix), settings(tree, ".gitattributes"));
        for (var item = new CanonicalTreeParser(prefix, objects, tree); !item.eof(); item.next(1)) {
            budget.spend(Budget.PER_FILE);
            byte[] rawPath = Arrays.copyOf(item.getEntryPathBuffer(), item.getEntryPathLength());
            byte[] name = Arrays.copyOfRange(rawPath, item.getNameOffset(), rawPath.length);
            String path = item.getEntryPathString();
            if (!isSafeName(name)) {
                throw Failures.of("it holds an unsafe path: " + path);
            }
            Path file = folder.resolve(exactly(name));
            var id = item.getEntryObjectId();
            try {
                switch (item.getEntryRawMode() & FileMode.TYPE_MASK) {
                    case FileMode.TYPE_TREE -> write(id, Files.createDirectory(file), rawPath, attributes, depth + 1);
                    case FileMode.TYPE_GITLINK -> {
                        gitlinks.put(path, new Gitlink(Files.createDirectory(file), id));
                        index(rawPath, FileMode.GITLINK, id, 0);
                    }
                    case FileMode.TYPE_SYMLINK -> {
                        byte[] target = read(id, MAX_LINK, path);
                        Files.createSymbolicLink(file, exactly(target));
                        index(rawPath, FileMode.SYMLINK, id, target.length);
                    }
                    case FileMode.TYPE_FILE -> {
                        boolean executable = (item.getEntryRawMode() & 0100) != 0;
                        long length = writeFile(file, path, id, executable, attributes.of(path, budget));
                        index(rawPath, executable ? FileMode.EXECUTABLE_FILE : FileMode.REGULAR_FILE, id, length);
                    }
                    default -> throw Failures.of("it holds a file of an unknown kind: " + path);
                }
            } catch (FileAlreadyExistsException e) {
                throw Failures.of("it holds an unsafe path, which appears twice: " + path);
            }
        }
    }

    /** Returns the length that the file has, or will have once LFS has filled it. */
    private long writeFile(Path file, String path, ObjectId id, boolean executable, Attributes.Conversion conversion)
            throws IOException {
        var blob = objects.open(id, OBJ_BLOB);
        try (var channel = Files.newByteChannel(file, NEW_FILE, executable ? EXECUTABLE : PLAIN)) {
            var pointer = conversion.isLfs() && blob.getSize() <= LfsPointer.MAX_BYTES
                    ? LfsPointer.parse(blob.getCachedBytes(), path)
                    : null;
            if (pointer != null) {
                budget.spend(pointer.size());
                lfsFiles.add(new LfsFile(file, path, pointer));
                return pointer.size();
            }
            var endings = conversion.lineEndings();
            var out = budget.metered(Channels.newOutputStream(channel));
            if (endings != EolStreamType.DIRECT) {
                out = EolStreamTypeUtil.wrapOutputStream(new BufferedOutputStream(out), endings);
            }
            blob.copyTo(out);
            out.flush();
            return channel.position();
        }
    }

    /** With no times: git compares the content once, as it must anyway in a copy of the clone. */
    private void index(byte[] path, FileMode mode, ObjectId id, long length) {
        var entry = new DirCacheEntry(path);
        entry.setFileMode(mode);
        entry.setObjectId(id);
        entry.setLength(length);
        entries.add(entry);
    }

    /** From the tree, and not from the disk, where it could be a link. Empty if there is none. */
    private byte[] settings(ObjectId tree, String name) throws IOException {
        var item = new CanonicalTreeParser(null, objects, tree);
        return item.findFile(name) && (item.getEntryRawMode() & FileMode.TYPE_MASK) == FileMode.TYPE_FILE
                ? read(item.getEntryObjectId(), MAX_SETTINGS, name)
                : new byte[0];
    }

    private byte[] read(ObjectId id, int limit, String path) throws IOException {
        if (objects.getObjectSize(id, OBJ_BLOB) > limit) {
            throw Failures.of(path + " is too large");
        }
        return objects.open(id, OBJ_BLOB).getCachedBytes();
    }

    /** A path from a string loses a final slash, and depends on the locale. One from a URI keeps its bytes. */
    private static Path exactly(byte[] bytes) {
        String text = new String(bytes, ISO_8859_1);
        if (!text.endsWith("/") && new String(bytes, UTF_8).equals(text)) {
            return Path.of(text);
        }
        Path absolute =
                Path.of(URI.create("file:///" + HexFormat.of().withPrefix("%").formatHex(bytes)));
        return text.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
    }
}
