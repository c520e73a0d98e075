package garage.templates.git;

import static java.util.Objects.requireNonNull;
import static org.eclipse.jgit.lib.Constants.R_TAGS;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.Deflater;
import org.eclipse.jgit.errors.RepositoryNotFoundException;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.ObjectWalk;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.storage.pack.PackConfig;
import org.jspecify.annotations.Nullable;

/**
 * A repository on this machine. Its packed objects are copied as they are, without being inflated and hashed again, and
 * only those that are wanted: its stashes and dropped commits stay behind.
 */
final class LocalUpstream implements Upstream {
    private final Repository source;
    private final List<String> names;
    private final @Nullable GitDirectory into;
    private final @Nullable Integer depth;
    private final Budget budget;

    LocalUpstream(
            Location.Local location,
            List<String> names,
            @Nullable GitDirectory into,
            @Nullable Integer depth,
            Budget budget)
            throws IOException {
        this.source = open(location);
        this.names = names;
        this.into = into;
        this.depth = depth;
        this.budget = budget;
    }

    static Repository open(Location.Local location) throws IOException {
        var builder = new FileRepositoryBuilder().setMustExist(true);
        if (Files.exists(location.path().resolve(".git"))) {
            builder.setWorkTree(location.path().toFile());
        } else {
            builder.setGitDir(location.path().toFile());
        }
        try {
            return builder.build();
        } catch (RepositoryNotFoundException e) {
            throw Failures.of("the repository was not found");
        }
    }

    @Override
    public Map<String, Ref> refs() throws IOException {
        var database = source.getRefDatabase();
        var refs = new HashMap<String, Ref>();
        for (String name : names) {
            var found = name.endsWith("/")
                    ? database.getRefsByPrefix(name)
                    : database.exactRef(new String[] {name}).values();
            for (Ref ref : found) {
                refs.put(ref.getName(), ref.getName().startsWith(R_TAGS) ? database.peel(ref) : ref);
            }
        }
        return refs;
    }

    @Override
    public String commit(String id) throws IOException {
        try (var reader = source.newObjectReader()) {
            var found = reader.resolve(AbbreviatedObjectId.fromString(id));
            if (found.size() != 1 || !reader.has(found.iterator().next())) {
                throw Target.missing(id);
            }
            return found.iterator().next().name();
        }
    }

    @Override
    public void fetch(Set<ObjectId> wanted) throws IOException {
        var directory = requireNonNull(into);
        var config = new PackConfig();
        config.setDeltaCompress(false);
        config.setCompressionLevel(Deflater.BEST_SPEED);
        try (var reader = source.newObjectReader();
                var writer = new PackWriter(config, reader);
                var walk = new ObjectWalk(reader)) {
            var shallow = new HashSet<>(reader.getShallowCommits());
            var wants = new HashSet<>(wanted);
            if (depth != null || !shallow.isEmpty()) {
                var commits = history(wanted, shallow);
                shallow.retainAll(commits);
                walk.assumeShallow(shallow);
                directory.writeShallow(shallow);
                for (Ref ref : refs().values()) {
                    if (ref.getPeeledObjectId() != null && commits.contains(ref.getPeeledObjectId())) {
                        wants.add(ref.getObjectId());
                    }
                }
            }
            writer.setUseBitmaps(shallow.isEmpty());
            writer.setDeltaBaseAsOffset(true);
            writer.setReuseValidatingObjects(false);
            writer.preparePack(budget, walk, wants, Set.of(), Set.of());
            try (var out = directory.create(directory.incomingPack())) {
                writer.writePack(budget, budget, out);
            }
            try (var out = directory.create(directory.acceptPack(writer.computeName()))) {
                writer.writeIndex(out);
            }
        }
    }

    /** The commits within the depth. Those whose parents are cut off are added to {@code shallow}. */
    private Set<ObjectId> history(Set<ObjectId> tips, Set<ObjectId> shallow) throws IOException {
        var commits = new HashSet<ObjectId>();
        try (var walk = new RevWalk(source)) {
            walk.setRetainBody(false);
            Collection<ObjectId> generation = tips;
            for (int level = 1; !generation.isEmpty(); level++) {
                var parents = new ArrayList<ObjectId>();
                for (ObjectId id : generation) {
                    budget.check();
                    if (walk.peel(walk.parseAny(id)) instanceof RevCommit commit && commits.add(commit)) {
                        if (depth == null || level < depth) {
                            parents.addAll(List.of(commit.getParents()));
                        } else if (commit.getParentCount() > 0) {
                            shallow.add(commit);
                        }
                    }
                }
                generation = parents;
            }
        }
        return commits;
    }

    @Override
    public void close() {
        source.close();
    }
}
