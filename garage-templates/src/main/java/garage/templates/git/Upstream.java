package garage.templates.git;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.jspecify.annotations.Nullable;

/** One conversation with the repository that is being cloned. */
interface Upstream extends Closeable {
    /** By name, with tags peeled. It may hold more than was asked for. */
    Map<String, Ref> refs() throws IOException;

    /** A commit's full id where that can be known without fetching, and otherwise the id as given. */
    default String commit(String id) throws IOException {
        return id;
    }

    /** Brings these objects and their history into the git directory. Once only. */
    void fetch(Set<ObjectId> wanted) throws IOException;

    /**
     * @param names of the refs to list; one that ends in a slash is a prefix
     * @param into none if nothing will be fetched
     */
    static Upstream open(
            Location location,
            List<String> names,
            @Nullable GitDirectory into,
            @Nullable Integer depth,
            Requests requests)
            throws IOException {
        return location instanceof Location.Local local
                ? new LocalUpstream(local, names, into, depth, requests.budget())
                : new NetworkUpstream(location, names, into, depth, requests);
    }
}
