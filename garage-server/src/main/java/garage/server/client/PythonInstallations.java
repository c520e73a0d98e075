package garage.server.client;

import static garage.server.client.CallerToolchains.listDirectory;
import static java.util.stream.Collectors.toMap;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.files.CredentialFiles;
import garage.core.files.Folder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/** Makes a mounted Python environment import the sandbox's copy of a project, never the caller's. */
final class PythonInstallations {
    private static final int MAX_LINK_COUNT = 500;

    private final Collection<Path> mounts;
    private final Path projectRoot;
    private final List<Path> packageDirectories;

    PythonInstallations(Collection<Path> mounts, Path projectRoot) {
        this.mounts = mounts;
        this.projectRoot = projectRoot;
        packageDirectories = mounts.stream()
                .flatMap(PythonInstallations::findLibraryDirectories)
                .map(library -> library.resolve("site-packages"))
                .filter(Files::isDirectory)
                .distinct()
                .toList();
    }

    /** Returns the modules that a non-editable {@code pip install} copied from the project. */
    List<Path> findInstalledCopies() {
        var copies = new ArrayList<Path>();
        for (Path packages : packageDirectories) {
            for (Path metadata : listDirectory(packages)) {
                if (metadata.toString().endsWith(".dist-info") && isCopyOfProject(metadata)) {
                    copies.addAll(listInstalledModules(packages, metadata));
                }
            }
        }
        return copies;
    }

    /** An editable install names the project's host path. Returns links that lead from there into the workspace. */
    Map<Path, Path> buildEditableLinks() {
        return packageDirectories.isEmpty()
                ? Map.of()
                : listLinkSources(projectRoot)
                        .limit(MAX_LINK_COUNT)
                        .collect(toMap(path -> path, projectRoot::relativize));
    }

    private Stream<Path> listLinkSources(Path directory) {
        return listDirectory(directory).stream()
                .filter(entry -> Files.isDirectory(entry) || entry.toString().endsWith(".py"))
                .filter(entry -> !mounts.contains(entry))
                .flatMap(entry -> mounts.stream().anyMatch(mount -> mount.startsWith(entry))
                        ? listLinkSources(entry)
                        : Stream.of(entry));
    }

    /** Reads {@code direct_url.json}, in which installers record a distribution's origin (PEP 610). */
    private boolean isCopyOfProject(Path metadata) {
        try {
            var origin = Json.MAPPER.readTree(CredentialFiles.readPrefix(metadata.resolve("direct_url.json")));
            String url = origin.path("url").asString("");
            return url.startsWith("file:")
                    && !origin.at("/dir_info/editable").asBoolean(false)
                    && Folder.real(Path.of(URI.create(url))).startsWith(projectRoot);
        } catch (JacksonException | IllegalArgumentException e) {
            return false;
        }
    }

    private static List<Path> listInstalledModules(Path packages, Path metadata) {
        try {
            return Files.readAllLines(metadata.resolve("RECORD")).stream()
                    .map(line -> line.replaceFirst("[/,].*", ""))
                    .filter(name -> name.matches("\\w[\\w.-]*") && !name.endsWith(".dist-info"))
                    .distinct()
                    .map(packages::resolve)
                    .toList();
        } catch (IOException e) {
            throw GarageException.invalid("Cannot read " + metadata.resolve("RECORD") + " (" + e + ")");
        }
    }

    /** Returns the candidates for {@code lib/python3.x} in a prefix, a part of one, or a directory of versions. */
    private static Stream<Path> findLibraryDirectories(Path mount) {
        if (mount.endsWith("versions") || mount.endsWith("installs/python")) {
            return listDirectory(mount).stream().flatMap(PythonInstallations::findLibraryDirectories);
        }
        if (mount.endsWith("installs")) {
            return findLibraryDirectories(mount.resolve("python"));
        }
        return Stream.concat(
                Stream.of(mount), listDirectory(mount.endsWith("lib") ? mount : mount.resolve("lib")).stream());
    }
}
