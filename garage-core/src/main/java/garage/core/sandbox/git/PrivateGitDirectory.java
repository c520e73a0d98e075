package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The git directory that a sandbox has in place of the user's. Objects, refs, {@code HEAD} and the index are copied back;
 * hooks and settings never are. Where both sides have changed something, the user's change wins.
 */
final class PrivateGitDirectory {
    private static final String ALTERNATES = "objects/info/alternates";
    private static final String INDEX = "index";
    /** These hold lists of steps, which may run commands, so only their removal is copied back. */
    private static final List<String> OPERATION_DIRECTORIES = List.of("rebase-merge", "rebase-apply", "sequencer");

    private static final Pattern OMITTED_SETTING =
            Pattern.compile("include(if)?\\..*|core\\.(worktree|bare|fsmonitor)|extensions\\.worktreeconfig");
    /** The sandbox's user id differs from the files' on the host, and the index must be one self-contained file. */
    private static final String FIXED_SETTINGS = """
            [core]
            checkStat = minimal
            splitIndex = false
            [index]
            sparse = false
            [gc]
            auto = 0
            [maintenance]
            auto = false
            """;

    private static final Pattern OBJECT_FILE =
            Pattern.compile("[0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]{40,64}\\.idx");

    private final HostRepository repository;
    private final Folder directory;
    private final Folder hostDirectory;
    private final Folder hostCommonDirectory;
    private final GitMetadata metadata;
    private final GitMetadata hostMetadata;
    private final String objectsMountPath;
    private final int idLength;
    private final Set<String> allowedGitlinks;

    // What both sides had at the last synchronization.
    private final Map<String, String> baseValues = new HashMap<>();
    private final Set<String> baseOperations = new HashSet<>();
    private String indexDigest = "";
    private String hostIndexDigest = "";
    private Stat.@Nullable Stamp indexStamp;
    private Stat.@Nullable Stamp hostIndexStamp;

    /** @param objectsMountPath where the sandbox sees the user's objects, read-only */
    PrivateGitDirectory(HostRepository repository, Folder directory, String objectsMountPath, Set<String> gitlinks) {
        this.repository = repository;
        this.directory = directory;
        this.objectsMountPath = objectsMountPath;
        hostDirectory = new Folder(repository.gitDirectory());
        hostCommonDirectory = new Folder(repository.commonDirectory());
        metadata = new GitMetadata(directory, directory);
        hostMetadata = new GitMetadata(hostDirectory, hostCommonDirectory);
        idLength = repository.getSetting("extensions.objectformat").orElse("").equals("sha256") ? 32 : 20;
        allowedGitlinks = new HashSet<>(gitlinks);
        directory.create();
        initialize();
    }

    /**
     * Copies the changes since the last call in both directions. Returns false if some remain, because a git process
     * holds a lock.
     *
     * @param notes receives a sentence about each change that is not copied back
     */
    boolean synchronize(Consumer<String> notes) {
        if (directory.stat(ALTERNATES).isEmpty() || directory.stat("refs").isEmpty()) {
            notes.accept("The git directory of " + repository.workTree() + " was removed, and has been restored");
            initialize();
            return true;
        }
        importOperations();
        // Refs and the index are read before the objects are copied, so that everything they name is there.
        var values = metadata.readAll();
        var stat = directory.stat(INDEX).orElse(null);
        var index = stat == null || stat.stamp().equals(indexStamp) ? null : readIndex(directory);
        exportObjects();
        boolean isRebasing = OPERATION_DIRECTORIES.stream()
                .anyMatch(name -> directory.stat(name).isPresent());
        if (isRebasing && !Objects.equals(values.get(GitMetadata.HEAD), baseValues.get(GitMetadata.HEAD))) {
            return true; // The host would have a detached HEAD and no rebase to continue.
        }
        boolean isComplete = mergeValues(values, notes);
        if (isComplete && !isRebasing) {
            baseOperations.forEach(hostDirectory::delete);
            baseOperations.clear();
        }
        if (!importIndex(false) && stat != null && index != null) {
            isComplete &= exportIndex(index, stat, notes);
        }
        return isComplete;
    }

    private void initialize() {
        directory.names().forEach(directory::delete);
        directory.write(ALTERNATES, (objectsMountPath + "\n").getBytes(UTF_8), null);
        directory.write("config", formatConfig().getBytes(UTF_8), null);
        new Folder(directory.root().resolve("refs/heads")).create();
        for (String name : List.of("hooks", "info/exclude", "info/attributes")) {
            copyIfPresent(hostCommonDirectory, name);
        }
        copyIfPresent(hostDirectory, "info/sparse-checkout");
        baseOperations.clear();
        importOperations();
        baseValues.clear();
        baseValues.putAll(hostMetadata.readAll());
        metadata.writeAll(baseValues);
        importIndex(true);
    }

    private String formatConfig() {
        var config = new StringBuilder();
        for (var setting : repository.settings()) {
            String name = setting.name();
            // An included file may lie outside the workspace, where the sandbox must not read.
            boolean isOwnFile = HostRepository.resolvePath(
                            repository.workTree(), setting.origin().replaceFirst("^file:", ""))
                    .filter(file -> Folder.real(file).startsWith(repository.commonDirectory()))
                    .isPresent();
            if (isOwnFile && !OMITTED_SETTING.matcher(name).matches()) {
                int firstDot = name.indexOf('.');
                int lastDot = name.lastIndexOf('.');
                String subsection = firstDot == lastDot ? "" : " " + quoteValue(name.substring(firstDot + 1, lastDot));
                config.append("[%s%s]\n%s = %s\n"
                        .formatted(
                                name.substring(0, firstDot),
                                subsection,
                                name.substring(lastDot + 1),
                                quoteValue(setting.value())));
            }
        }
        return config + FIXED_SETTINGS;
    }

    private static String quoteValue(String value) {
        return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
    }

    private void copyIfPresent(Folder source, String name) {
        if (Files.exists(source.root().resolve(name))) {
            var real = Folder.real(source.root().resolve(name));
            if (real.startsWith(source.root())) {
                directory.copyIn(source, name, name);
            }
        }
    }

    /** Follows a rebase that the user starts or ends. */
    private void importOperations() {
        for (String name : OPERATION_DIRECTORIES) {
            boolean existsOnHost = hostDirectory.stat(name).isPresent();
            if (existsOnHost ? baseOperations.add(name) : baseOperations.remove(name)) {
                directory.delete(name);
                copyIfPresent(hostDirectory, name);
            }
        }
    }

    private boolean mergeValues(Map<String, String> values, Consumer<String> notes) {
        var hostValues = hostMetadata.readAll();
        var changedNames = Stream.of(values, hostValues, baseValues)
                .flatMap(side -> side.keySet().stream())
                .distinct()
                .filter(name -> !Objects.equals(values.get(name), baseValues.get(name))
                        || !Objects.equals(hostValues.get(name), baseValues.get(name)))
                // Deletions first: refs/heads/a/b may be in the way of refs/heads/a.
                .sorted(Comparator.comparingInt(name -> values.containsKey(name) && hostValues.containsKey(name)
                        ? 1
                        : baseValues.containsKey(name) ? 0 : 1))
                .toList();
        boolean isComplete = true;
        for (String name : changedNames) {
            String base = baseValues.get(name);
            String value = values.get(name);
            String hostValue = hostValues.get(name);
            boolean hostWins = !Objects.equals(hostValue, base) || (name.equals(GitMetadata.HEAD) && value == null);
            if (hostWins
                    && GitMetadata.isRef(name)
                    && value != null
                    && GitMetadata.isObjectId(value)
                    && !value.equals(base)
                    && !value.equals(hostValue)) {
                String backup = "refs/garage/" + value;
                hostMetadata.compareAndSet(backup, null, value);
                notes.accept(name + " was also changed outside the sandbox. The sandbox's value is kept as " + backup);
            }
            if (hostWins
                    ? metadata.compareAndSet(name, value, hostValue)
                    : hostMetadata.compareAndSet(name, hostValue, value)) {
                baseValues.compute(name, (_, _) -> hostWins ? hostValue : value);
            } else {
                isComplete = false;
            }
        }
        return isComplete;
    }

    /** Returns whether the user's index has changed, and has replaced the private one. */
    private boolean importIndex(boolean isForced) {
        var stat = hostDirectory.stat(INDEX).orElse(null);
        if (stat == null || (!isForced && stat.stamp().equals(hostIndexStamp))) {
            return false;
        }
        var index = readIndex(hostDirectory);
        String digest = index.computeDigest();
        hostIndexStamp = stat.stamp();
        if (!isForced && digest.equals(hostIndexDigest)) {
            return false;
        }
        hostDirectory.names().stream()
                .filter(name -> name.startsWith("sharedindex."))
                .forEach(name -> copyIfPresent(hostDirectory, name));
        directory.delete(INDEX);
        copyIfPresent(hostDirectory, INDEX);
        allowedGitlinks.addAll(index.getGitlinks());
        indexStamp = directory.stat(INDEX).map(Stat::stamp).orElse(null);
        indexDigest = digest;
        hostIndexDigest = digest;
        return true;
    }

    private boolean exportIndex(GitIndex index, Stat stat, Consumer<String> notes) {
        String digest = index.computeDigest();
        if (!index.isComplete() || index.hasUnsafePath()) {
            notes.accept("The index was not copied back: it is split or sparse, or has a path that git forbids");
        } else if (!digest.equals(indexDigest)) {
            // The host's git would run in a new submodule, with that repository's settings.
            var permitted = index.retainGitlinks(allowedGitlinks);
            if (!GitMetadata.runLocked(hostDirectory, INDEX, () -> writeHostIndex(permitted, stat))) {
                return false;
            }
            if (permitted.entries().size() < index.entries().size()) {
                notes.accept("A new submodule is not staged outside the sandbox");
            }
            indexDigest = digest;
        }
        indexStamp = stat.stamp();
        return true;
    }

    private boolean writeHostIndex(GitIndex index, Stat privateStat) {
        if (!Objects.equals(hostDirectory.stat(INDEX).map(Stat::stamp).orElse(null), hostIndexStamp)) {
            return false;
        }
        hostDirectory.write(INDEX, index.serialize(), null);
        try {
            // Git rereads the files that are not older than the index, so a later time would hide their changes.
            Files.setLastModifiedTime(hostDirectory.root().resolve(INDEX), FileTime.from(privateStat.modified()));
        } catch (IOException e) {
            throw GarageException.invalid("Cannot set the time of the git index (" + e + ")");
        }
        hostIndexStamp = hostDirectory.stat(INDEX).map(Stat::stamp).orElse(null);
        hostIndexDigest = index.computeDigest();
        return true;
    }

    private GitIndex readIndex(Folder source) {
        byte[] bytes = GitMetadata.readFile(source, INDEX, GitIndex.MAX_BYTES);
        return GitIndex.parse(bytes == null ? new byte[0] : bytes, idLength);
    }

    /** Moves new objects to the user's repository, where the sandbox still sees them. */
    private void exportObjects() {
        var paths = new ArrayList<String>();
        directory.walk("objects", (path, stat) -> {
            if (stat.kind() == FileKind.FILE && OBJECT_FILE.matcher(path).matches()) {
                if (path.endsWith(".idx")) { // Git writes the index last, and finds a pack by it.
                    paths.add(path.replace(".idx", ".pack"));
                }
                paths.add(path);
            }
        });
        for (String path : paths) {
            if (hostCommonDirectory.stat("objects/" + path).isEmpty()) {
                copyObject("objects/" + path);
            }
        }
        paths.reversed().forEach(path -> directory.delete("objects/" + path));
    }

    private void copyObject(String path) {
        try (var source = directory.openFile(path);
                var target = hostCommonDirectory.stage("objects")) {
            Files.copy(source.path(), target.stream());
            if (path.contains("/pack/")) { // As git does by default.
                target.sync();
            }
            target.commitIfAbsent(path);
        } catch (IOException e) {
            throw GarageException.invalid("Cannot copy " + path + " (" + e + ")");
        }
    }
}
