package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Config;

/** A gitlink, with what {@code .gitmodules} says of it. The name is safe as a path beneath {@code .git/modules}. */
record Submodule(String name, String path, String url, Checkout.Gitlink gitlink) {
    private static final String SECTION = "submodule";
    private static final int MAX_DECLARED = 1000;

    /** A gitlink that has no URL, or is marked {@code update = none}, stays an empty folder. */
    static List<Submodule> all(Config gitmodules, Map<String, Checkout.Gitlink> gitlinks) {
        var names = gitmodules.getSubsections(SECTION);
        if (names.size() > MAX_DECLARED) {
            throw Failures.of(".gitmodules declares more than " + MAX_DECLARED + " submodules");
        }
        var byPath = new TreeMap<String, Submodule>();
        for (String name : names) {
            String path = requireNonNullElse(gitmodules.getString(SECTION, name, "path"), "")
                    .replaceFirst("/$", "");
            String url = gitmodules.getString(SECTION, name, "url");
            var gitlink = gitlinks.get(path);
            if (gitlink == null || url == null || "none".equals(gitmodules.getString(SECTION, name, "update"))) {
                continue;
            }
            // One git directory inside another would let a submodule's name become the other's hook or config.
            if (!Stream.of(name.split("/", -1)).allMatch(segment -> Checkout.isSafeName(segment.getBytes(UTF_8)))
                    || byPath.values().stream().anyMatch(other -> holds(other.name, name) || holds(name, other.name))) {
                throw Failures.of("submodule " + path + ": its name is refused as unsafe");
            }
            byPath.put(path, new Submodule(name, path, url, gitlink));
        }
        return List.copyOf(byPath.values());
    }

    private static boolean holds(String outer, String inner) {
        return inner.regionMatches(true, 0, outer + "/", 0, outer.length() + 1);
    }
}
