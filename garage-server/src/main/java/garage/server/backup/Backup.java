package garage.server.backup;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonDocument;
import garage.core.files.Folder;
import garage.core.files.Name;
import garage.core.store.DataDirectory;
import garage.core.store.Database;
import garage.core.store.MasterKey;
import garage.core.workspace.Workspaces;
import garage.server.Garage;
import garage.server.settings.Settings;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Archives a data directory that may be in use. Each database is copied as of one moment, and the files are read after
 * that, so whatever a database names is there: the result is what a crash would have left, with files a little newer.
 */
public final class Backup {
    /**
     * @param bytes of the files, before compression
     * @param omittedCount the number of files and directories that could not be archived
     */
    public record Summary(Manifest manifest, long files, long bytes, long omittedCount) {}

    private final Path data;
    private final Path workspaceRoot;
    private final Consumer<String> warnings;

    /** The archive's paths of the workspaces that the copied databases know, and of any that were there before them. */
    private final Set<String> settled = new HashSet<>();

    /** Those that the copied databases know and that are not packed yet. */
    private final Set<String> owed = new TreeSet<>();

    private Backup(Path data, Path workspaceRoot, Consumer<String> warnings) {
        this.data = data;
        this.workspaceRoot = workspaceRoot;
        this.warnings = warnings;
    }

    /** The file gets its name only once it is whole and on disk. One that has the name already is then replaced. */
    public static Summary write(Path dataDirectory, Path workspaceRoot, Path file, Consumer<String> warnings) {
        if (!Files.isRegularFile(dataDirectory.resolve(DataDirectory.CONTROL))) {
            throw GarageException.invalid(dataDirectory + " is not a Garage data directory: it has no control.db");
        }
        if (Files.exists(dataDirectory.resolve(DataDirectory.UNFINISHED))) {
            throw GarageException.invalid("A restore into " + dataDirectory + " has not finished");
        }
        if (file.toString().equals("-")) {
            throw GarageException.invalid("A backup cannot go to stdout; name a file");
        }
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || !Files.isDirectory(folder) || (Files.exists(file) && !Files.isRegularFile(file))) {
            throw GarageException.invalid(file + " must name a file in a folder that exists");
        }
        try {
            var backup = new Backup(
                    dataDirectory.toRealPath(),
                    Files.exists(workspaceRoot) ? workspaceRoot.toRealPath() : workspaceRoot.toAbsolutePath(),
                    warnings);
            return backup.writeIn(folder.toRealPath(), file);
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "No backup was made: " + Failures.describe(e));
        }
    }

    private Summary writeIn(Path folder, Path file) throws IOException {
        if (folder.startsWith(data) || folder.startsWith(workspaceRoot)) {
            throw GarageException.invalid("The archive must lie outside the data directory and the workspace root");
        }
        Path scratch = Files.createTempDirectory(folder, ".garage-backup-");
        var cleaner = new Thread(new Folder(scratch)::remove);
        Runtime.getRuntime().addShutdownHook(cleaner);
        try {
            Path databases = Files.createDirectory(scratch.resolve("databases"));
            copyDatabases(databases);
            Path draft = Files.createTempFile(scratch, "archive", "");
            Summary summary;
            try (var out = new FileOutputStream(draft.toFile())) {
                summary = pack(databases, out);
                out.getFD().sync();
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            new Folder(folder).sync();
            return summary;
        } finally {
            new Folder(scratch).remove();
            Runtime.getRuntime().removeShutdownHook(cleaner);
        }
    }

    /** The control database goes first, since it names a namespace or a key only once that is stored. */
    private void copyDatabases(Path to) throws IOException {
        copy(Path.of(DataDirectory.CONTROL), to);
        for (String namespace : names(data.resolve(DataDirectory.NAMESPACES))) {
            names(workspaceRoot.resolve(namespace)).forEach(name -> settled.add(archived(namespace + "/" + name)));
            Path database = Path.of(DataDirectory.NAMESPACES, namespace, DataDirectory.DATABASE);
            if (Files.exists(data.resolve(database)) && copy(database, to)) {
                try (var copied = new Database(to.resolve(database))) {
                    Workspaces.folders(copied).forEach(folder -> note(namespace, folder));
                }
            }
        }
        if (!owed.isEmpty() && !Files.isDirectory(workspaceRoot)) {
            throw GarageException.invalid("There are no workspaces at " + workspaceRoot + ". Give --workspace-root");
        }
    }

    /** Returns false if its namespace was deleted just now. */
    private boolean copy(Path database, Path to) throws IOException {
        Path copy = to.resolve(database);
        Files.createDirectories(requireNonNull(copy.getParent()));
        try {
            Database.copy(data.resolve(database), copy);
            return true;
        } catch (GarageException e) {
            if (Files.exists(data.resolve(database))) {
                throw new IOException(database + ": " + e.getMessage(), e);
            }
            Files.deleteIfExists(copy);
            return false;
        }
    }

    private void note(String namespace, Path folder) {
        if (folder.isAbsolute()) {
            warnings.accept("Left out the attached folder " + folder + ", which is not Garage's own");
        } else {
            String top = archived(namespace + "/" + folder.getName(0));
            owed.add(top);
            settled.add(top);
        }
    }

    private Summary pack(Path databases, OutputStream out) throws IOException {
        var manifest = new Manifest(
                Manifest.FORMAT,
                Garage.VERSION,
                Instant.now().truncatedTo(ChronoUnit.SECONDS),
                data.resolve(MasterKey.FILE).toString());
        try (var packer = new Packer(out, owed::remove, warnings)) {
            packer.content(Manifest.ENTRY, Json.bytes(manifest));
            if (Files.exists(data.resolve(Settings.FILE))) {
                packer.content(Settings.FILE, portableSettings());
            }
            String ownRoot = Name.of(data.relativize(workspaceRoot).toString()).raw();
            var apart = Set.copyOf(List.of(Settings.FILE, Layout.WORKSPACES, ownRoot));
            tree(packer, databases, "", path -> !Layout.isLeftOut(path));
            tree(
                    packer,
                    data,
                    "",
                    path -> !Layout.isLeftOut(path) && !Layout.isDatabase(path) && !apart.contains(path));
            if (Files.isDirectory(workspaceRoot)) {
                tree(packer, workspaceRoot, Layout.WORKSPACES + "/", this::isWanted);
            }
            for (String deleted : List.copyOf(owed)) { // Since the copy, which still has its sessions.
                packer.emptyFolder(deleted);
            }
            packer.content(Manifest.END, new byte[0]);
            return new Summary(manifest, packer.files(), packer.bytes(), packer.getOmittedCount());
        }
    }

    /** A workspace begun since the copy is left out: its task would find it half filled when it is set up again. */
    private boolean isWanted(String path) {

        int depth = (int) path.chars().filter(c -> c == '/').count();
        boolean inArea = depth == 2 && !path.startsWith(Layout.WORKSPACES + "/.");
        return !Layout.isLeftOut(path) && (!inArea || settled.contains(path));
    }

    /** A restored server must not work in this one's folders. */
    private byte[] portableSettings() throws IOException {
        byte[] original = Files.readAllBytes(data.resolve(Settings.FILE));
        var settings = new JsonDocument(original).tree();
        var portable = settings.deepCopy().without("workspaceRoot");
        Path templates = data.resolve(settings.path("templatesDir").asString("templates"));
        if (Files.exists(templates) && !templates.toRealPath().startsWith(data)) {
            warnings.accept(
                    "Left out the templates in " + templates.toRealPath() + ", which is outside the data directory");
        } else if (Files.exists(templates) && settings.has("templatesDir")) {
            portable.put("templatesDir", data.relativize(templates.toRealPath()).toString());
        }
        return portable.equals(settings) ? original : (portable.toPrettyString() + "\n").getBytes(UTF_8);
    }

    private static void tree(Packer packer, Path folder, String prefix, Predicate<String> wanted) throws IOException {
        try (var open = new Folder(folder).open()) {
            packer.tree(open, prefix, wanted);
        }
    }

    private static String archived(String inRoot) {
        return Name.of(Layout.WORKSPACES + "/" + inRoot).raw();
    }

    private static List<String> names(Path folder) {
        return Stream.of(requireNonNullElse(folder.toFile().list(), new String[0]))
                .sorted()
                .toList();
    }
}
