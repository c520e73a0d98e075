package garage.tasks.delegation.verify.detect;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Stat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads the manifests of a checkout. One that is missing, too large or malformed reads as empty. */
public record ProjectFiles(Folder root) {
    private static final int MAX_MANIFEST_BYTES = 4 << 20;

    public boolean hasAny(String... paths) {
        return Stream.of(paths).anyMatch(path -> stat(path).isPresent());
    }

    boolean isExecutable(String path) {
        return stat(path).filter(stat -> (stat.mode() & 0100) != 0).isPresent();
    }

    public String readText(String path) {
        try {
            return ManifestParser.decodeText(root.read(path, MAX_MANIFEST_BYTES));
        } catch (GarageException e) {
            if (e.code().status() >= 500) {
                throw e;
            }
            return "";
        }
    }

    public JsonNode readJson(String path) {
        return ManifestParser.parseJson(readText(path));
    }

    JsonNode readToml(String path) {
        return ManifestParser.parseToml(readText(path));
    }

    /** Returns the paths of the entries of {@code directory}, which is empty or ends with a slash. */
    List<String> listDirectory(String directory) {
        if (stat(directory + ".").filter(stat -> stat.kind() == FileKind.FOLDER).isEmpty()) {
            return List.of();
        }
        try (var handle = root.openFolder(directory + ".")) {
            return handle.list().stream().map(entry -> directory + entry.name()).toList();
        }
    }

    private Optional<Stat> stat(String path) {
        try {
            return root.stat(path);
        } catch (GarageException _) {
            return Optional.empty(); // A symbolic link leads out of the checkout.
        }
    }
}
