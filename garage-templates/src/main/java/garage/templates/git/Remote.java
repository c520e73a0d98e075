package garage.templates.git;

import org.jspecify.annotations.Nullable;

/**
 * A repository, and what to take from it.
 *
 * @param url may hold credentials
 * @param ref a branch, tag, full ref name or commit id; by default the remote's {@code HEAD}
 * @param depth how many commits of history, in submodules too; by default all
 */
public record Remote(
        String url, @Nullable String ref, @Nullable Integer depth, boolean submodules, Access access) {
    @Override
    public String toString() {
        return "Remote[" + url.replaceFirst("(?s)^(\\w+://)?.*@", "$1") + (ref == null ? "" : " at " + ref) + "]";
    }
}
