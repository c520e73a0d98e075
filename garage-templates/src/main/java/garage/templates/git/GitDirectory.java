package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.eclipse.jgit.lib.Constants.HEAD;
import static org.eclipse.jgit.lib.Constants.R_HEADS;
import static org.eclipse.jgit.lib.Constants.R_TAGS;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.dircache.DirCacheEntry;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.util.FS;

/** The git directory of a new clone. Refs are packed, so no name that a server chose becomes a path. */
final class GitDirectory {
    private static final String TRACKING = "refs/remotes/origin/";

    private final Path path;
    private final Budget budget;
    private final Config config = new Config();

    GitDirectory(Path path, Location origin, Budget budget) throws IOException {
        this.path = path;
        this.budget = budget;
        budget.spend(16 * Budget.PER_FILE);
        for (String folder :
                List.of("objects/pack", "objects/info", "refs/heads", "refs/tags", TRACKING, "info", "hooks")) {
            Files.createDirectories(path.resolve(folder));
        }
        config.setInt("core", null, "repositoryformatversion", 0);
        config.setBoolean("core", null, "filemode", true);
        config.setBoolean("core", null, "bare", false);
        config.setBoolean("core", null, "logallrefupdates", true);
        config.setString("remote", "origin", "url", origin.url());
        config.setString("remote", "origin", "fetch", "+refs/heads/*:" + TRACKING + "*");
    }

    Path path() {
        return path;
    }

    /** Written by {@link #writeConfig}, last of all: JGit never reads it. */
    Config config() {
        return config;
    }

    FileRepositoryBuilder builder() throws IOException {
        return new FileRepositoryBuilder().setGitDir(path.toFile()).setBare().setup();
    }

    OutputStream create(Path file) throws IOException {
        return new BufferedOutputStream(budget.metered(Files.newOutputStream(file)), 64 << 10);
    }

    Path incomingPack() {
        return path.resolve("objects/pack/tmp_pack");
    }

    /** Names the incoming pack, and returns where its index belongs. */
    Path acceptPack(ObjectId name) throws IOException {
        Files.move(incomingPack(), incomingPack().resolveSibling("pack-" + name.name() + ".pack"));
        return incomingPack().resolveSibling("pack-" + name.name() + ".idx");
    }

    void writeShallow(Set<ObjectId> commits) throws IOException {
        Files.deleteIfExists(path.resolve("shallow"));
        if (!commits.isEmpty()) {
            write("shallow", commits.stream().map(id -> id.name() + "\n").collect(joining()));
        }
    }

    /** Records those of the remote's branches and tags that were fetched, and what is checked out. */
    void writeRefs(Map<String, Ref> remote, Target target, ObjectId commit, ObjectReader objects) throws IOException {
        var refs = new TreeMap<String, ObjectId>();
        for (Ref ref : remote.values()) {
            budget.check();
            String name = ref.getName();
            var id = ref.getObjectId();
            if ((name.startsWith(R_HEADS) || name.startsWith(R_TAGS))
                    && Repository.isValidRefName(name)
                    && id != null
                    && objects.has(id)) {
                refs.put(name.startsWith(R_TAGS) ? name : TRACKING + name.substring(R_HEADS.length()), id);
            }
        }
        String usual = Target.branch(remote.get(HEAD));
        if (usual != null && refs.containsKey(TRACKING + usual)) {
            write(TRACKING + HEAD, "ref: " + TRACKING + usual + "\n");
        }
        switch (target) {
            case Target.Branch branch -> {
                refs.put(R_HEADS + branch.name(), commit);
                track(branch.name());
            }
            case Target.Unborn(String name) -> track(name);
            case Target.Detached _, Target.Commit _ -> write(HEAD, commit.name() + "\n");
        }
        var packed = new StringBuilder();
        refs.forEach(
                (name, id) -> packed.append(id.name()).append(' ').append(name).append('\n'));
        write("packed-refs", packed.toString());
    }

    void writeIndex(List<DirCacheEntry> entries) throws IOException {
        budget.spend(entries.stream()
                .mapToLong(entry -> 70 + entry.getRawPath().length)
                .sum());
        var index = DirCache.lock(path.resolve("index").toFile(), FS.DETECTED);
        try {
            var builder = index.builder();
            entries.forEach(builder::add);
            builder.commit();
        } finally {
            index.unlock();
        }
    }

    void writeConfig() throws IOException {
        write("config", config.toText());
    }

    private void track(String branch) throws IOException {
        write(HEAD, "ref: " + R_HEADS + branch + "\n");
        config.setString("branch", branch, "remote", "origin");
        config.setString("branch", branch, "merge", R_HEADS + branch);
    }

    private void write(String name, String text) throws IOException {
        try (var out = create(path.resolve(name))) {
            out.write(text.getBytes(UTF_8));
        }
    }
}
