package garage.server.backup;

import java.util.regex.Pattern;

/** An archive holds a data directory with its workspace root at {@code workspaces}. These are the rules for its paths. */
final class Layout {
    static final String WORKSPACES = "workspaces";

    /** Archived from copies, since the files themselves are being written to. */
    private static final Pattern DATABASE = Pattern.compile("(control|namespaces/[^/]+/garage)\\.db");

    /** The key, caches, what means something only to a running server, and the data directories of boxes and {@code garage -p}. */
    private static final Pattern LEFT_OUT =
            Pattern.compile("(?s)master\\.key[^/]*|(run|prompts|boxes)(/.*)?|garage\\.lock|keys\\.stamp"
                    + "|model-catalog\\.json|workspace-root|restore\\.(unfinished|paused)|backup\\.(json|end)"
                    + "|" + DATABASE + "-(wal|shm|journal)"
                    + "|workspaces/\\.(snapshots|staging|trash)(/.*)?"
                    + "|workspaces/\\.homes/[^/]+/(checkpoints\\.[^/]+|delegation\\.[^/]+/history)/(stats|draft)");

    /** Where the server keeps file histories, each of which names its latest state only once that is stored. */
    private static final Pattern HISTORY = Pattern.compile("workspaces/\\.homes/[^/]+/(checkpoints|delegation)\\..*");

    /** What the server writes to by its path, so that a link there would lead it elsewhere. */
    private static final Pattern NO_LINK =
            Pattern.compile(DATABASE + "|garage\\.json|namespaces(/[^/]+)?|workspaces(/[^/]+|/\\.homes/[^/]+)?");

    private Layout() {}

    static boolean isDatabase(String path) {
        return DATABASE.matcher(path).matches();
    }

    static boolean isLeftOut(String path) {
        return LEFT_OUT.matcher(path).matches();
    }

    static boolean isHistory(String path) {
        return HISTORY.matcher(path).matches();
    }

    static boolean mayBeLink(String path) {
        return !NO_LINK.matcher(path).matches();
    }
}
