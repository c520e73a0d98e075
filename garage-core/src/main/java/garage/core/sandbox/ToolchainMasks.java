package garage.core.sandbox;

import garage.core.files.Folder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Builds the bwrap arguments that make the credentials in read-only mounts appear empty. Thread-safe. */
final class ToolchainMasks {
    private final Map<Path, Path> sourcesByTarget = new HashMap<>();
    private final List<Path> scanRoots;
    private final List<Path> hiddenDirectories;
    private final List<Path> maskedPaths;
    private CredentialScan scan;

    /**
     * @param mounts every read-only mount, the system directories included
     * @param hiddenDirectories real paths that are already covered
     */
    ToolchainMasks(Toolchains toolchains, List<Path> mounts, List<Path> hiddenDirectories) {
        mounts.forEach(mount -> sourcesByTarget.put(mount, Folder.real(mount)));
        this.hiddenDirectories = hiddenDirectories;
        maskedPaths = toolchains.maskedPaths().stream().map(Folder::real).toList();
        var systemPrefixes = toolchains.path().stream()
                .filter(directory -> Bubblewrap.isSystemPath(directory) && directory.getNameCount() > 2)
                .map(directory -> directory.endsWith("bin") ? directory.resolve("..") : directory);
        scanRoots = Stream.concat(toolchains.readOnlyPaths().stream(), systemPrefixes)
                .map(Folder::real)
                .distinct()
                .toList();
        scan = new CredentialScan(scanRoots, hiddenDirectories);
    }

    /** @param etc the sandbox's {@code /etc}, which holds the empty files */
    synchronized List<String> buildArguments(Path etc) {
        if (scan.isStale()) {
            scan = new CredentialScan(scanRoots, hiddenDirectories);
        }
        var arguments = new ArrayList<String>();
        var masked = new ArrayList<Path>();
        var sources = new TreeSet<>(scan.getCredentials());
        maskedPaths.stream().filter(Files::exists).forEach(sources::add);
        for (Path source : sources) {
            if (masked.stream().anyMatch(source::startsWith)) {
                continue;
            }
            masked.add(source);
            String replacement = Files.isDirectory(source)
                    ? EtcCopy.EMPTY_DIRECTORY
                    : source.endsWith("settings.xml") ? EtcCopy.EMPTY_MAVEN_SETTINGS : EtcCopy.EMPTY_FILE;
            sourcesByTarget.forEach((target, mountSource) -> {
                if (isVisibleThrough(mountSource, source)) {
                    arguments.addAll(List.of(
                            "--ro-bind",
                            etc.resolve(replacement).toString(),
                            target.resolve(mountSource.relativize(source)).toString()));
                }
            });
        }
        return arguments;
    }

    private boolean isVisibleThrough(Path mountSource, Path file) {
        return file.startsWith(mountSource)
                && hiddenDirectories.stream()
                        .noneMatch(hidden -> hidden.startsWith(mountSource) && file.startsWith(hidden));
    }
}
