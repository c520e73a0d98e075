package garage.server.client;

import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.server.client.RepositoryScanner.IndexEntry;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * The files of a git repository as they are on disk, committed or not, with those of its submodules and nested
 * repositories. They are recorded byte for byte, with no filter or line-ending conversion, so the tests see what the
 * user has and a patch applies exactly. A repository in the scratch directory holds the record, so that only
 * {@link #apply} changes the user's.
 */
public final class WorkingTree {
    /** The server recognizes this subject, reads the body as exclude rules, and converts no file at checkout. */
    private static final String COMMIT_SUBJECT = "Garage working tree";

    private static final int MAX_LISTED_PATHS = 20;

    private final Git git;
    private final Path root;
    private final String subfolder;
    private final List<Path> excludedDirectories;
    private final Path gitDirectory;
    private final RepositoryScanner files;
    private final String tree;

    /** @param dataDirectory is left out if it lies in the repository, since it holds keys */
    public WorkingTree(Path folder, Path scratch, Path dataDirectory) throws IOException, InterruptedException {
        String[] location = new Git(folder, scratch, Map.of())
                .run("rev-parse", "--show-toplevel", "--show-prefix")
                .split("\n", 2);
        root = Path.of(location[0]);
        subfolder = location.length > 1 ? location[1] : "";
        excludedDirectories = List.of(scratch, Files.exists(dataDirectory) ? dataDirectory.toRealPath() : scratch);
        files = new RepositoryScanner(root, scratch, excludedDirectories);
        gitDirectory = scratch.resolve("working-tree.git");
        git = new Git(
                root,
                scratch,
                Map.of(
                        "GIT_DIR", gitDirectory.toString(),
                        "GIT_WORK_TREE", root.toString(),
                        "GIT_CONFIG_GLOBAL", "/dev/null",
                        "GIT_CONFIG_NOSYSTEM", "1",
                        // The server caches by commit id, which must therefore depend on the content alone.
                        "GIT_AUTHOR_DATE", "946684800 +0000",
                        "GIT_COMMITTER_DATE", "946684800 +0000"));
        tree = writeTree(files);
    }

    public Path root() {
        return root;
    }

    /** The folder that it was opened from, with a slash at the end; empty at the root. */
    public String subfolder() {
        return subfolder;
    }

    /** Returns one sentence for each kind of file that is not sent as it is on disk. */
    public List<String> describeOmissions() {
        return files.omissions.entrySet().stream()
                .map(omission -> omission.getKey() + ": " + formatPaths(omission.getValue()))
                .toList();
    }

    /** Writes a bundle of one commit. It has no parent, so it needs no history, which a shallow clone lacks. */
    Path bundle() throws IOException, InterruptedException {
        String message = COMMIT_SUBJECT + "\n\n" + String.join("\n", files.excludeRules) + "\n";
        String commit =
                git.runForRecords(message, "commit-tree", tree).getFirst().strip();
        // `git bundle create` would need a ref. A bundle is only this header and a pack.
        Path bundle = Files.writeString(
                git.scratch().resolve("bundle"), "# v2 git bundle\n" + commit + " refs/heads/main\n\n");
        git.pipe(
                commit + "\n",
                Redirect.appendTo(bundle.toFile()),
                "pack-objects",
                "--revs",
                "--window=0",
                "--stdout",
                "--quiet");
        return bundle;
    }

    /** Changes the working tree, unless that is no longer the one that the patch was tested on. */
    public void apply(Path patch) throws IOException, InterruptedException {
        var currentFiles = new RepositoryScanner(root, git.scratch(), excludedDirectories);
        String currentTree = writeTree(currentFiles);
        if (!currentTree.equals(tree)) {
            var changed = git.run("diff-tree", "-r", "--name-only", tree, currentTree);
            throw GarageException.invalid("The working tree has changed meanwhile ("
                    + formatPaths(changed.lines().toList()) + ")");
        }
        if (!currentFiles.sparseEntries.isEmpty()) {
            checkOutSparseEntries(patch, currentFiles);
        }
        // Git checks every file before it writes any.
        git.run("apply", "--whitespace=nowarn", patch.toString());
    }

    /** Writes the files outside the sparse checkout that {@code patch} changes, and makes the user's git track them. */
    private void checkOutSparseEntries(Path patch, RepositoryScanner scan) throws IOException, InterruptedException {
        git.run("apply", "--cached", "--whitespace=nowarn", patch.toString());
        var changedPaths = git.runForRecords("", "diff-index", "--cached", "--name-only", "-z", tree);
        git.run("read-tree", tree);
        for (String path : changedPaths) {
            var entry = scan.sparseEntries.get(path);
            if (entry != null) {
                git.runForRecords(path + "\0", "checkout-index", "-z", "--stdin");
                scan.openRepository(entry.repositoryPrefix())
                        .runForRecords(
                                path.substring(entry.repositoryPrefix().length()) + "\0",
                                "update-index",
                                "--no-skip-worktree",
                                "-z",
                                "--stdin");
            }
        }
    }

    private String writeTree(RepositoryScanner scan) throws IOException, InterruptedException {
        initializeRepository(scan);
        // Entries without stat data are all read again. They supply the modes where core.fileMode is off.
        addIndexEntries(scan.trackedFiles);
        git.run("add", "--update");
        if (!scan.untrackedFiles.isEmpty()) {
            git.runForRecords(
                    String.join("\0", scan.untrackedFiles) + "\0",
                    "update-index",
                    "--add",
                    "--remove",
                    "--replace",
                    "-z",
                    "--stdin");
        }
        removeUnfetchedEntries(scan);
        addIndexEntries(scan.sparseEntries);
        addIndexEntries(scan.storedEntries);
        return git.run("write-tree");
    }

    private void initializeRepository(RepositoryScanner scan) throws IOException {
        for (String directory : List.of("refs", "info", "objects/info")) {
            Files.createDirectories(gitDirectory.resolve(directory));
        }
        Files.deleteIfExists(gitDirectory.resolve("index"));
        Files.writeString(gitDirectory.resolve("HEAD"), "ref: refs/heads/main\n");
        Files.writeString(
                gitDirectory.resolve("config"),
                "[core]\ncompression = 1\n" + String.join("\n", scan.fileSystemSettings) + "\n");
        Files.writeString(
                gitDirectory.resolve("info/attributes"), "* -text -eol -filter -ident !working-tree-encoding\n");
        Files.write(
                gitDirectory.resolve("objects/info/alternates"),
                scan.objectDirectories.stream().map(Path::toString).toList());
    }

    /** A partial clone lacks the content of the files outside its sparse checkout. */
    private void removeUnfetchedEntries(RepositoryScanner scan) throws IOException, InterruptedException {
        if (scan.sparseEntries.isEmpty()) {
            return;
        }
        var paths = List.copyOf(scan.sparseEntries.keySet());
        String objectIds = scan.sparseEntries.values().stream()
                .map(entry -> entry.objectId() + "\n")
                .collect(joining());
        var replies = git.runForRecords(objectIds, "cat-file", "--batch-check")
                .getFirst()
                .lines()
                .toList();
        for (int index = 0; index < paths.size(); index++) {
            if (replies.get(index).endsWith(" missing")) {
                scan.sparseEntries.remove(paths.get(index));
                scan.addOmission("Left out, as files that this partial clone has not fetched", paths.get(index));
            }
        }
    }

    private void addIndexEntries(Map<String, IndexEntry> entries) throws IOException, InterruptedException {
        if (!entries.isEmpty()) {
            var input = new StringBuilder();
            entries.forEach((path, entry) -> input.append(entry.mode() + " " + entry.objectId() + "\t" + path + "\0"));
            git.runForRecords(input.toString(), "update-index", "-z", "--index-info");
        }
    }

    private static String formatPaths(Collection<String> paths) {
        return paths.stream().limit(MAX_LISTED_PATHS).collect(joining(", "))
                + (paths.size() > MAX_LISTED_PATHS ? " and " + (paths.size() - MAX_LISTED_PATHS) + " more" : "");
    }
}
