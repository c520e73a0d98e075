package garage.server.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.CredentialFiles;
import garage.core.files.Folder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Lists the files of a repository, its submodules and its nested repositories as one tree, and changes none of them.
 * Paths are relative to the outermost root, with one char for each byte.
 */
final class RepositoryScanner {
    private static final String GITLINK_MODE = "160000";
    private static final Pattern CREDENTIAL_DIRECTORY = Pattern.compile("(?:^|/)\\.(?:env[^/]*|ssh|aws|gnupg)/");
    /** The smudge filters of git-crypt, transcrypt, sops and age decrypt secrets. */
    private static final Pattern DECRYPTING_FILTER =
            Pattern.compile("crypt|sops|secret|\\bage(box|crypt)?\\b", Pattern.CASE_INSENSITIVE);

    /** @param repositoryPrefix the path of the repository that tracks it: empty, or ending in a slash */
    record IndexEntry(String mode, String objectId, String repositoryPrefix) {}

    /** Tracked files whose content is read from disk. */
    final Map<String, IndexEntry> trackedFiles = new LinkedHashMap<>();
    /** Entries whose content is the index's: encrypted files, and submodules that are not initialized. */
    final Map<String, IndexEntry> storedEntries = new LinkedHashMap<>();
    /** Entries that a sparse checkout has left out. */
    final Map<String, IndexEntry> sparseEntries = new LinkedHashMap<>();

    final List<String> untrackedFiles = new ArrayList<>();
    final List<Path> objectDirectories = new ArrayList<>();
    /** The rules from outside the tree's {@code .gitignore} files, in the format of {@code info/exclude}. */
    final List<String> excludeRules = new ArrayList<>();
    /** The outermost repository's settings that describe its file system, as lines of a {@code [core]} section. */
    final List<String> fileSystemSettings = new ArrayList<>();
    /** For each reason, the paths that are not sent as they are on disk. */
    final SortedMap<String, Set<String>> omissions = new TreeMap<>();

    private final Path root;
    private final Path scratch;
    private final List<String> excludedPrefixes;

    /** @param excludedDirectories real paths, whose files are left out without notice */
    RepositoryScanner(Path root, Path scratch, List<Path> excludedDirectories)
            throws IOException, InterruptedException {
        this.root = root;
        this.scratch = scratch;
        excludedPrefixes = excludedDirectories.stream()
                .filter(directory -> directory.startsWith(root) && !directory.equals(root))
                .map(directory -> new String((root.relativize(directory) + "/").getBytes(UTF_8), ISO_8859_1))
                .toList();
        scanRepository("");
    }

    /** Converts through a URI, which can name bytes that the platform's charset cannot. */
    Path resolvePath(String path) {
        String escaped = HexFormat.of().withPrefix("%").formatHex(path.getBytes(ISO_8859_1));
        return Path.of(URI.create(root.toUri() + escaped.replace("%2f", "/")));
    }

    Git openRepository(String prefix) {
        return new Git(resolvePath(prefix), scratch, Map.of());
    }

    void addOmission(String reason, String path) {
        omissions.computeIfAbsent(reason, _ -> new TreeSet<>()).add(new String(path.getBytes(ISO_8859_1), UTF_8));
    }

    private void scanRepository(String prefix) throws IOException, InterruptedException {
        var git = openRepository(prefix);
        var facts = git.run(
                        "rev-parse",
                        "--show-object-format",
                        "--show-toplevel",
                        "--git-path",
                        "objects",
                        "--git-path",
                        "info/exclude")
                .lines()
                .toList();
        if (!facts.getFirst().equals("sha1")) {
            throw GarageException.invalid("Garage cannot read a repository that uses SHA-256");
        }
        if (!Files.isSameFile(Path.of(facts.get(1)), git.folder())) {
            throw GarageException.invalid(git.folder() + " is not the root of a repository");
        }
        Path objects = Folder.real(git.folder().resolve(facts.get(2)));
        if (objectDirectories.contains(objects)) {
            addOmission("Left out, as other worktrees of this repository", prefix);
            return;
        }
        objectDirectories.add(objects);
        var settings = readSettings(git);
        addExcludeRules(prefix, findGlobalExcludesFile(git, settings));
        addExcludeRules(prefix, git.folder().resolve(facts.get(3)));
        for (String name : List.of("filemode", "symlinks")) {
            if (prefix.isEmpty() && settings.getOrDefault("core." + name, "").matches("(?i)false|no|off|0")) {
                fileSystemSettings.add(name + " = false");
            }
        }
        var nestedRepositories = listFiles(git, prefix);
        if (settings.keySet().stream()
                .anyMatch(name -> name.startsWith("filter.")
                        && DECRYPTING_FILTER.matcher(name).find())) {
            keepEncryptedContent(git, prefix);
        }
        for (String nested : nestedRepositories) {
            try {
                scanRepository(nested);
            } catch (GarageException e) {
                addOmission("Left out (" + e.getMessage() + ")", nested);
            }
        }
    }

    /** Returns the prefixes of the repositories directly inside this one. */
    private Set<String> listFiles(Git git, String prefix) throws IOException, InterruptedException {
        var nestedRepositories = new TreeSet<String>();
        for (String line : git.runForRecords("", "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")) {
            // Either "? path" or "tag mode id stage\tpath", where the tag S means skip-worktree.
            boolean isUntracked = line.startsWith("?");
            String path = prefix + line.substring(isUntracked ? 2 : line.indexOf('\t') + 1);
            if (excludedPrefixes.stream().anyMatch(path::startsWith)) {
                continue;
            }
            if (isUntracked && path.endsWith("/")) {
                nestedRepositories.add(path);
            } else if (isUntracked) {
                addUntrackedFile(path);
            } else {
                var entry = new IndexEntry(line.substring(2, 8), line.substring(9, 49), prefix);
                if (entry.mode().equals(GITLINK_MODE) && existsOnDisk(path + "/.git")) {
                    nestedRepositories.add(path + "/");
                } else if (entry.mode().equals(GITLINK_MODE)) {
                    storedEntries.put(path, entry);
                    addOmission("Sent empty, as submodules that are not initialized", path);
                } else if (line.startsWith("S") && !existsOnDisk(path)) {
                    sparseEntries.put(path, entry);
                } else {
                    trackedFiles.put(path, entry);
                }
            }
        }
        return nestedRepositories;
    }

    private void addUntrackedFile(String path) {
        var directory = CREDENTIAL_DIRECTORY.matcher(path);
        boolean isInCredentialDirectory = directory.find();
        if (isInCredentialDirectory || CredentialFiles.isCredential(resolvePath(path))) {
            addOmission(
                    "Left out, as untracked files that look like credentials",
                    isInCredentialDirectory ? path.substring(0, directory.end()) : path);
        } else {
            untrackedFiles.add(path);
        }
    }

    private void keepEncryptedContent(Git git, String prefix) throws IOException, InterruptedException {
        var paths = new StringBuilder();
        trackedFiles.forEach((path, entry) -> {
            if (entry.repositoryPrefix().equals(prefix)) {
                paths.append(path.substring(prefix.length())).append('\0');
            }
        });
        for (String path : untrackedFiles) {
            if (path.startsWith(prefix)) {
                paths.append(path.substring(prefix.length())).append('\0');
            }
        }
        var records = git.runForRecords(paths.toString(), "check-attr", "-z", "--stdin", "filter");
        for (int index = 0; index + 2 < records.size(); index += 3) { // Path, attribute, value.
            if (DECRYPTING_FILTER.matcher(records.get(index + 2)).find()) {
                String path = prefix + records.get(index);
                var entry = trackedFiles.remove(path);
                if (entry == null) {
                    untrackedFiles.remove(path);
                } else {
                    storedEntries.put(path, entry);
                }
                addOmission("Not sent in plaintext, as files that a git filter encrypts", path);
            }
        }
    }

    /** Rewrites the rules of the repository at {@code prefix} so that they match the same paths from the outermost root. */
    private void addExcludeRules(String prefix, Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            return;
        }
        String base = "/" + prefix.replaceAll("[\\\\*?\\[]", "\\\\$0");
        for (String line : Files.readString(file, ISO_8859_1)
                .replaceFirst("^\\xef\\xbb\\xbf", "")
                .split("\r?\n", -1)) {
            if (line.isBlank() || line.startsWith("#")) {
                continue;
            }
            String negation = line.startsWith("!") ? "!" : "";
            String pattern = line.substring(negation.length());
            int slashIndex = pattern.indexOf('/');
            boolean isAnchored =
                    slashIndex >= 0 && slashIndex < pattern.stripTrailing().length() - 1;
            excludeRules.add(
                    prefix.isEmpty()
                            ? line
                            : negation + base + (isAnchored ? pattern.replaceFirst("^/", "") : "**/" + pattern));
        }
    }

    private static Map<String, String> readSettings(Git git) throws IOException, InterruptedException {
        var settings = new HashMap<String, String>();
        for (String setting : git.runForRecords("", "config", "-z", "--list")) {
            String[] nameAndValue = setting.split("\n", 2);
            settings.put(nameAndValue[0], nameAndValue.length == 1 ? "true" : nameAndValue[1]);
        }
        return settings;
    }

    private static Path findGlobalExcludesFile(Git git, Map<String, String> settings)
            throws IOException, InterruptedException {
        if (settings.containsKey("core.excludesfile")) {
            return git.folder().resolve(git.run("config", "--type=path", "core.excludesFile"));
        }
        String configHome = System.getenv().getOrDefault("XDG_CONFIG_HOME", "");
        return configHome.isEmpty()
                ? Path.of(System.getenv().getOrDefault("HOME", "/"), ".config/git/ignore")
                : Path.of(configHome, "git/ignore");
    }

    private boolean existsOnDisk(String path) {
        return Files.exists(resolvePath(path), LinkOption.NOFOLLOW_LINKS);
    }
}
