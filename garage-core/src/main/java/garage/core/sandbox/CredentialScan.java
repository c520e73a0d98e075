package garage.core.sandbox;

import garage.core.files.CredentialFiles;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** The credential files in some toolchain directories, found by a bounded breadth-first search. Immutable. */
final class CredentialScan {
    private static final int MAX_DIRECTORY_COUNT = 4000;
    private static final FileTime MISSING = FileTime.fromMillis(0);

    /** Package manager configuration, which may hold a registry's password. */
    private static final Pattern CONFIGURATION_PATH = Pattern.compile(
            ".*/(\\.?npmrc|\\.yarnrc(\\.yml)?|pip\\.(conf|ini)|uv\\.toml|\\.?condarc|\\.?mambarc|settings(-security)?\\.xml"
                    + "|gradle\\.properties|auth\\.(json|toml)|\\.?bunfig\\.toml|nuget\\.config|jmxremote\\.password"
                    + "|(post|pre)activate|activate\\.d/env_vars\\.sh|conda-meta/state|\\.git/config|\\.?cargo/config(\\.toml)?"
                    + "|\\.(ssh|gnupg|aws|azure|kube|docker))",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern KEY_NAME = Pattern.compile(".+\\.(pem|key)");
    private static final Pattern SECRET_SETTING = Pattern.compile(
            "password|passphrase|token|_auth|httpHeaders|://[^/@\\s]{1,500}@", Pattern.CASE_INSENSITIVE);

    /** Large directories that hold a toolchain's code and data, and no configuration. */
    private static final Set<String> SKIPPED_NAMES = Set.of(
            ("lib lib64 include share src pkg pkgs test tests doc docs man legal api misc node_modules site-packages registry"
                            + " repository caches store objects refs logs")
                    .split(" ", -1));

    private final Set<Path> credentials = new TreeSet<>();
    private final Map<Path, FileTime> modificationTimes = new HashMap<>();

    /** @param roots real paths. A root is never a result itself, so that an operator can list a single file */
    CredentialScan(Collection<Path> roots, Collection<Path> excluded) {
        var queue = new ArrayDeque<>(roots);
        while (!queue.isEmpty() && modificationTimes.size() < MAX_DIRECTORY_COUNT) {
            Path directory = queue.removeFirst();
            if (!excluded.contains(directory)
                    && Files.isDirectory(directory)
                    && modificationTimes.putIfAbsent(directory, getModificationTime(directory)) == null) {
                scanDirectory(directory, queue);
            }
        }
        credentials.removeAll(roots);
    }

    /** Real paths, each directory before its contents. */
    Set<Path> getCredentials() {
        return credentials;
    }

    /** Whether a file has been added to, replaced in or removed from a scanned directory since. */
    boolean isStale() {
        return modificationTimes.entrySet().stream()
                .anyMatch(entry -> !getModificationTime(entry.getKey()).equals(entry.getValue()));
    }

    private void scanDirectory(Path directory, ArrayDeque<Path> queue) {
        try (var entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                String name = entry.getFileName().toString();
                if (isCredential(entry, name)) {
                    credentials.add(entry.toRealPath());
                } else if (name.equals("lib")) {
                    Path builtinNpmrc = entry.resolve("node_modules/npm/npmrc");
                    if (Files.exists(builtinNpmrc) && isCredential(builtinNpmrc, "npmrc")) {
                        credentials.add(builtinNpmrc.toRealPath());
                    }
                } else if (!SKIPPED_NAMES.contains(name) && Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                    queue.addLast(entry);
                }
            }
        } catch (IOException | DirectoryIteratorException e) {
            if (Files.isDirectory(directory)) {
                credentials.add(directory); // Its files may be readable by name, although it cannot be listed.
            }
        }
    }

    private static boolean isCredential(Path file, String name) {
        if (CONFIGURATION_PATH.matcher(file.toString()).matches()) {
            // Configuration in a system directory is meant for every user, as a mirror's address is.
            return Files.exists(file)
                    && (!Bubblewrap.isSystemPath(file) || Files.isDirectory(file) || hasSecretSetting(file));
        }
        return (CredentialFiles.hasCredentialName(name) && Files.isRegularFile(file))
                || (KEY_NAME.matcher(name).matches() && CredentialFiles.isCredential(file));
    }

    private static boolean hasSecretSetting(Path file) {
        String withoutXmlComments = CredentialFiles.readPrefix(file).replaceAll("(?s)<!--.*?(-->|\\z)", "");
        return SECRET_SETTING.matcher(withoutXmlComments).find();
    }

    private static FileTime getModificationTime(Path directory) {
        try {
            return Files.getLastModifiedTime(directory);
        } catch (IOException e) {
            return MISSING;
        }
    }
}
