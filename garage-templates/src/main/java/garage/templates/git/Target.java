package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.eclipse.jgit.lib.Constants.HEAD;
import static org.eclipse.jgit.lib.Constants.R_HEADS;
import static org.eclipse.jgit.lib.Constants.R_REFS;
import static org.eclipse.jgit.lib.Constants.R_TAGS;

import garage.core.GarageException;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.jspecify.annotations.Nullable;

/** What a ref turns out to be on the remote. */
sealed interface Target {
    /** As far as it is known before fetching. */
    String commit();

    record Branch(String name, ObjectId id) implements Target {
        @Override
        public String commit() {
            return id.name();
        }
    }

    /** A tag, or any other ref that is no branch. */
    record Detached(ObjectId id, ObjectId peeled) implements Target {
        @Override
        public String commit() {
            return peeled.name();
        }
    }

    /** By its id, which may be abbreviated, and may not exist. */
    record Commit(String commit) implements Target {}

    /** The first branch of an empty repository. */
    record Unborn(String name) implements Target {
        @Override
        public String commit() {
            return ObjectId.zeroId().name();
        }
    }

    /** The names that a ref may stand for, the best first. */
    static List<String> candidates(String ref) {
        if (ref.getBytes(UTF_8).length > 255 || !Repository.isValidRefName(R_HEADS + ref)) {
            throw Failures.of("'" + ref + "' is not a valid name for a branch, tag or commit");
        }
        return ref.equals(HEAD) || ref.startsWith(R_REFS)
                ? List.of(ref)
                : List.of(R_HEADS + ref, R_TAGS + ref, R_REFS + ref);
    }

    static Target of(String ref, Map<String, Ref> refs) {
        if (ObjectId.isId(ref)) { // Before any ref, or a branch of that name could stand in for a pinned commit.
            return new Commit(ref);
        }
        for (String name : candidates(ref)) {
            var found = refs.get(name);
            var id = found == null ? null : found.getObjectId();
            if (found != null && id != null) {
                String branch = branch(found);
                return branch != null
                        ? new Branch(branch, id)
                        : new Detached(id, requireNonNullElse(found.getPeeledObjectId(), id));
            }
        }
        if (ref.equals(HEAD)) {
            if (refs.keySet().stream().anyMatch(name -> name.startsWith(R_HEADS))) {
                throw Failures.of("its default branch does not exist, so a ref must be named");
            }
            return new Unborn(requireNonNullElse(branch(refs.get(HEAD)), "main"));
        }
        if (ref.length() >= 4 && AbbreviatedObjectId.isId(ref)) {
            return new Commit(ref);
        }
        throw missing(ref);
    }

    static GarageException missing(String ref) {
        return Failures.of("there is no such ref: no branch, tag or commit is named '" + ref + "'");
    }

    /** The branch that the ref is, or points to. */
    static @Nullable String branch(@Nullable Ref ref) {
        String name = ref == null ? "" : ref.getLeaf().getName();
        return name.startsWith(R_HEADS) && Repository.isValidRefName(name) ? name.substring(R_HEADS.length()) : null;
    }
}
