package garage.core.knowledge;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Name;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads the small text files of a workspace. What is absent, unreadable or leads outside is simply not there. */
final class ProjectFiles {
    private static final int MAX_BYTES = 256 * 1024;
    private static final int MAX_TOTAL_BYTES = 16 << 20;
    private static final int MAX_ENTRIES = 10_000;

    private final Folder workspace;
    private final Map<String, List<String>> listings = new HashMap<>();
    private long totalBytes;

    ProjectFiles(Folder workspace) {
        this.workspace = workspace;
    }

    /** The paths in a folder, by name. The folder's path is empty or ends in a slash. */
    List<String> in(String folder) {
        // Most workspaces have none of these folders, which one listing shows.
        if (!folder.isEmpty() && !in("").contains(folder.substring(0, folder.indexOf('/')))) {
            return List.of();
        }
        return listings.computeIfAbsent(folder, _ -> {
            try (var open = workspace.openFolder(folder)) {
                var firstNames = new TreeSet<Name>();
                open.forEachEntry(entry -> {
                    firstNames.add(entry.name());
                    if (firstNames.size() > MAX_ENTRIES) {
                        firstNames.pollLast();
                    }
                });
                return firstNames.stream().map(name -> folder + name).toList();
            } catch (GarageException e) {
                return List.of();
            }
        });
    }

    /** Those with this name in any letter case, the exact one first. */
    Stream<String> named(String folder, String name) {
        return in(folder).stream()
                .filter((folder + name)::equalsIgnoreCase)
                .sorted(Comparator.comparing(path -> !path.equals(folder + name)));
    }

    /** Starts a new count toward {@code MAX_TOTAL_BYTES}. */
    void resetReadLimit() {
        totalBytes = 0;
    }

    /** Empty if there is none, or if {@code MAX_TOTAL_BYTES} have been read. */
    String text(String path) {
        if (totalBytes >= MAX_TOTAL_BYTES) {
            return "";
        }
        try {
            byte[] bytes = workspace.read(path, MAX_BYTES);
            totalBytes += bytes.length;
            boolean utf16 = bytes.length > 1 && bytes[0] + bytes[1] == -3 && bytes[0] >= -2 && bytes[0] < 0;
            return new String(bytes, utf16 ? StandardCharsets.UTF_16 : UTF_8)
                    .replaceFirst("^\ufeff", "")
                    .replace("\r\n", "\n");
        } catch (GarageException e) {
            return "";
        }
    }
}
