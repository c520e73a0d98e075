package garage.tasks.delegation.verify;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import java.util.ArrayList;
import java.util.List;

/**
 * Copies the package managers' download caches from one home directory to another. Nothing else is copied, since a
 * virtual environment or a globally installed package may hold the project's old source.
 */
final class PackageCaches {
    private static final String MAVEN_REPOSITORY = ".m2/repository";
    private static final String UV_CACHE = ".cache/uv";
    private static final List<String> PATHS = List.of(
            ".npm/_cacache",
            ".local/share/pnpm/store",
            ".cache/pnpm",
            ".cache/yarn",
            ".yarn/berry/cache",
            ".yarn/berry/metadata",
            ".cache/node/corepack",
            ".cache/node-gyp",
            ".bun/install/cache",
            ".cache/ms-playwright",
            ".cache/puppeteer",
            ".cache/Cypress",
            ".cache/pip",
            UV_CACHE,
            ".local/share/uv/python",
            ".cache/pypoetry/cache",
            MAVEN_REPOSITORY,
            ".m2/wrapper",
            ".gradle/caches/modules-2",
            ".gradle/wrapper",
            ".gradle/jdks",
            "go/pkg/mod",
            ".cache/go-build",
            ".cargo/registry",
            ".cargo/git",
            ".cache/composer",
            ".nuget/packages");

    private PackageCaches() {}

    static void copyCaches(Folder sourceHome, Folder targetHome) {
        for (String path : PATHS) {
            if (isDirectory(sourceHome, path)) {
                targetHome.copyIn(sourceHome, path, path);
            }
        }
        if (isDirectory(targetHome, MAVEN_REPOSITORY)) {
            deleteInstalledArtifacts(targetHome);
        }
        if (isDirectory(targetHome, UV_CACHE)) {
            deleteLocalWheels(targetHome);
        }
    }

    /** Maven records an artifact that {@code mvn install} put there with an empty repository id. */
    private static void deleteInstalledArtifacts(Folder home) {
        var markers = new ArrayList<String>();
        home.walk(MAVEN_REPOSITORY, (path, stat) -> {
            if (stat.kind() == FileKind.FILE && path.endsWith("/_remote.repositories")) {
                markers.add(MAVEN_REPOSITORY + "/" + path);
            }
        });
        markers.stream()
                .filter(marker -> home.readText(marker, 64 << 10).lines().anyMatch(line -> line.endsWith(">=")))
                .toList()
                .forEach(marker -> home.delete(marker.substring(0, marker.lastIndexOf('/'))));
    }

    /** uv keeps the wheels that it builds from local directories, by their path. */
    private static void deleteLocalWheels(Folder home) {
        try (var cache = home.openFolder(UV_CACHE)) {
            for (var entry : cache.list()) {
                if (entry.kind() == FileKind.FOLDER && entry.name().raw().startsWith("sdists-")) {
                    home.delete(UV_CACHE + "/" + entry.name() + "/path");
                    home.delete(UV_CACHE + "/" + entry.name() + "/editable");
                }
            }
        }
    }

    private static boolean isDirectory(Folder home, String path) {
        try {
            return home.stat(path)
                    .filter(stat -> stat.kind() == FileKind.FOLDER)
                    .isPresent();
        } catch (GarageException _) {
            return false; // A symbolic link leads out of the home directory.
        }
    }
}
