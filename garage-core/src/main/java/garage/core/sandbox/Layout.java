package garage.core.sandbox;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Mount;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Where a sandbox finds its folders. Usually there are no places, and a managed workspace is at one constant path.
 *
 * @param places by name. {@value #WORK} is the workspace, and each other one starts empty
 * @param hidden further folders that no sandbox may see
 */
public record Layout(Map<String, Place> places, List<Path> hidden) {
    public static final Layout USUAL = new Layout(Map.of(), List.of());
    public static final String WORK = "work";

    /** What a sandbox has of its own. */
    private static final Pattern TAKEN =
            Pattern.compile("/(bin|dev|etc|home|lib|lib32|lib64|opt|proc|run|sbin|tmp|usr|var/tmp)(/.*)?|/var");

    public record Place(String path, boolean writable) {
        public Place {
            if (path.length() > 200 || !path.matches("(?:/[\\w-][\\w.-]*+)++")) {
                throw GarageException.invalid(
                        "`path` must be absolute, with names of letters, digits, _, . and - and no slash at the end");
            }
            if (TAKEN.matcher(path).matches()) {
                throw GarageException.invalid(
                        "`path` must not be " + path + ": the sandbox has that folder of its own");
            }
        }
    }

    /** Holds the other folders of the workspace that has this home. No sandbox sees it. */
    public static Path beside(Path home) {
        return home.resolveSibling(home.getFileName() + ".mounts");
    }

    /** Makes the folders that are missing. Unisolated, commands find each at its own path, which then comes first. */
    Folder view(Folder workspace, Path home, boolean isolated) {
        if (places.isEmpty()) {
            return workspace;
        }
        var mounts = new ArrayList<Mount>();
        places.forEach((name, place) -> {
            Path source = name.equals(WORK)
                    ? workspace.root()
                    : Folder.createPrivate(beside(home).resolve(name));
            if (!isolated) {
                mounts.addFirst(new Mount(name, source.toString(), source, place.writable()));
            }
            mounts.add(new Mount(name, place.path(), source, place.writable()));
        });
        return new Folder(workspace.root(), mounts);
    }
}
