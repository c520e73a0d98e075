package garage.templates.git;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;
import static org.eclipse.jgit.lib.Constants.HEAD;
import static org.eclipse.jgit.lib.Constants.R_HEADS;
import static org.eclipse.jgit.lib.Constants.R_TAGS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/** The steps of one clone: fetch, check out, fill in LFS files, and the same again for each submodule. */
final class Cloner {
    private static final int MAX_NESTING = 8;

    private record Fetched(Map<String, Ref> refs, Target target) {}

    private final Remote remote;
    private final String rootRef;
    private final Requests rootRequests;
    private final Budget budget;

    Cloner(Remote remote, Location root, Budget budget) {
        this.remote = remote;
        this.rootRef = remote.ref() == null || remote.ref().isEmpty() ? HEAD : remote.ref();
        this.rootRequests = Requests.of(remote.access(), root, budget);
        this.budget = budget;
    }

    String resolve(Location location) throws IOException {
        try (var upstream = Upstream.open(location, Target.candidates(rootRef), null, null, rootRequests)) {
            var target = Target.of(rootRef, upstream.refs());
            return target instanceof Target.Commit(var id) ? upstream.commit(id) : target.commit();
        }
    }

    String branches(Location location) throws IOException {
        try (var upstream = Upstream.open(location, List.of(R_HEADS), null, null, rootRequests)) {
            return upstream.refs().keySet().stream()
                    .filter(name -> name.startsWith(R_HEADS))
                    .map(name -> name.substring(R_HEADS.length()))
                    .sorted()
                    .limit(30)
                    .collect(joining(", "));
        }
    }

    String clone(Location location, Path folder) throws IOException {
        if (remote.depth() != null && remote.depth() < 1) {
            throw Failures.of("the depth must be at least 1");
        }
        Path workTree = Files.createDirectories(folder).toRealPath();
        var directory = new GitDirectory(Files.createDirectory(workTree.resolve(".git")), location, budget);
        return clone(location, rootRef, workTree, directory, 0).name();
    }

    private ObjectId clone(Location location, String ref, Path workTree, GitDirectory directory, int nesting)
            throws IOException {
        var requests = rootRequests.knowing(location);
        var fetched = fetch(location, ref, directory, requests);
        var commit = ObjectId.zeroId();
        List<Submodule> submodules = List.of();
        try (var repository = new FileRepository(directory.builder());
                var objects = repository.newObjectReader()) {
            if (!(fetched.target() instanceof Target.Unborn)) {
                var found = commit(fetched.target(), ref, objects);
                commit = found.copy();
                var checkout = new Checkout(objects, budget);
                checkout.write(found.getTree(), workTree);
                if (!checkout.lfsFiles().isEmpty()) {
                    new Lfs(location, checkout.config(".lfsconfig"), requests).fill(checkout.lfsFiles());
                    Lfs.configure(directory.config());
                }
                directory.writeIndex(checkout.entries());
                if (remote.submodules()) {
                    submodules = Submodule.all(checkout.config(".gitmodules"), checkout.gitlinks());
                }
            }
            directory.writeRefs(fetched.refs(), fetched.target(), commit, objects);
        }
        for (var submodule : submodules) {
            try {
                clone(submodule, location, directory, nesting + 1);
            } catch (IOException | RuntimeException e) {
                throw Failures.of("submodule " + submodule.path() + ": " + Failures.reason(e));
            }
        }
        directory.writeConfig();
        return commit;
    }

    private void clone(Submodule submodule, Location parent, GitDirectory parentDirectory, int nesting)
            throws IOException {
        if (nesting > MAX_NESTING) {
            throw Failures.of("submodules are nested more than " + MAX_NESTING + " deep");
        }
        var location = parent.submodule(submodule.url());
        Path workTree = submodule.gitlink().folder();
        Path path = parentDirectory.path().resolve("modules").resolve(submodule.name());
        Files.createDirectories(requireNonNull(path.getParent()));
        var directory = new GitDirectory(Files.createDirectory(path), location, budget);
        directory
                .config()
                .setString("core", null, "worktree", path.relativize(workTree).toString());
        Files.writeString(workTree.resolve(".git"), "gitdir: " + workTree.relativize(path) + "\n", CREATE_NEW);
        parentDirectory.config().setBoolean("submodule", submodule.name(), "active", true);
        parentDirectory.config().setString("submodule", submodule.name(), "url", location.url());
        clone(location, submodule.gitlink().commit().name(), workTree, directory, nesting);
    }

    /** A commit is asked for by its id. If that is abbreviated, or the server refuses, it is looked for in the whole history. */
    private Fetched fetch(Location location, String ref, GitDirectory directory, Requests requests) throws IOException {
        var names = new ArrayList<>(List.of(HEAD, R_HEADS, R_TAGS));
        names.addAll(Target.candidates(ref));
        try (var upstream = Upstream.open(location, names, directory, remote.depth(), requests)) {
            var refs = upstream.refs();
            var target = Target.of(ref, refs);
            var wanted = remote.depth() == null ? tips(refs) : new HashSet<ObjectId>();
            switch (target) {
                case Target.Unborn _ -> {
                    return new Fetched(refs, target);
                }
                case Target.Branch branch -> wanted.add(branch.id());
                case Target.Detached detached -> wanted.add(detached.id());
                case Target.Commit(String id) when ObjectId.isId(id) -> wanted.add(ObjectId.fromString(id));
                case Target.Commit _ -> {}
            }
            try {
                if (!wanted.isEmpty()) {
                    upstream.fetch(wanted);
                    return new Fetched(refs, target);
                }
            } catch (IOException e) {
                if (!(target instanceof Target.Commit) || Failures.isOurs(e)) {
                    throw e;
                }
            }
        }
        directory.writeShallow(Set.of());
        try (var upstream = Upstream.open(location, names, directory, null, requests)) {
            var refs = upstream.refs();
            var wanted = tips(refs);
            if (wanted.isEmpty()) {
                throw Target.missing(ref);
            }
            upstream.fetch(wanted);
            return new Fetched(refs, new Target.Commit(ref));
        }
    }

    private static Set<ObjectId> tips(Map<String, Ref> refs) {
        return refs.values().stream()
                .filter(ref ->
                        ref.getName().startsWith(R_HEADS) || ref.getName().startsWith(R_TAGS))
                .flatMap(ref -> Stream.ofNullable(ref.getObjectId()))
                .collect(toCollection(HashSet::new));
    }

    private static RevCommit commit(Target target, String ref, ObjectReader objects) throws IOException {
        var commits = new HashSet<RevCommit>();
        try (var walk = new RevWalk(objects)) {
            walk.setRetainBody(false);
            for (ObjectId id : objects.resolve(AbbreviatedObjectId.fromString(target.commit()))) {
                if (objects.has(id) && walk.peel(walk.parseAny(id)) instanceof RevCommit commit) {
                    commits.add(commit);
                }
            }
        }
        return switch (commits.size()) {
            case 0 -> throw Target.missing(ref);
            case 1 -> commits.iterator().next();
            default -> throw Failures.of("several commits start with '" + ref + "'");
        };
    }
}
