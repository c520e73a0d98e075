package garage.core.sandbox;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The host's programs that sandboxes may use, in addition to {@code /usr} and {@code /opt}.
 *
 * @param readOnlyPaths mounted at their own paths, with the credential files in them masked
 * @param path directories put ahead of the default {@code PATH}. A relative one is resolved against the workspace
 * @param variables environment variables for every command
 * @param maskedPaths files and directories, visible otherwise, that appear empty
 * @param workspaceLinks symbolic links to create: from an absolute path to a path relative to the workspace
 */
public record Toolchains(
        List<Path> readOnlyPaths,
        List<Path> path,
        Map<String, String> variables,
        List<Path> maskedPaths,
        Map<Path, Path> workspaceLinks) {

    public static Toolchains of(List<Path> readOnlyPaths, List<Path> path, Map<String, String> variables) {
        var allVariables = new HashMap<>(variables);
        // The rustup proxies in ~/.cargo/bin look under $HOME by default, which differs in the sandbox.
        readOnlyPaths.stream()
                .filter(directory -> directory.endsWith(".rustup"))
                .forEach(directory -> allVariables.putIfAbsent("RUSTUP_HOME", directory.toString()));
        return new Toolchains(readOnlyPaths, path, Map.copyOf(allVariables), List.of(), Map.of());
    }

    /** Returns the union of both. This one's {@code path} comes first, and its variables win. */
    public Toolchains merge(Toolchains other) {
        return new Toolchains(
                concatenateLists(readOnlyPaths, other.readOnlyPaths),
                concatenateLists(path, other.path),
                mergeMaps(variables, other.variables),
                concatenateLists(maskedPaths, other.maskedPaths),
                mergeMaps(workspaceLinks, other.workspaceLinks));
    }

    /** Omits {@code variables}, since a mirror's URL may hold a password. */
    @Override
    public String toString() {
        return "Toolchains" + readOnlyPaths;
    }

    private static List<Path> concatenateLists(List<Path> first, List<Path> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
    }

    private static <K, V> Map<K, V> mergeMaps(Map<K, V> preferred, Map<K, V> fallback) {
        var merged = new HashMap<>(fallback);
        merged.putAll(preferred);
        return Map.copyOf(merged);
    }
}
