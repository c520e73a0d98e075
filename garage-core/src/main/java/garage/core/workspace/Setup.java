package garage.core.workspace;

import garage.core.files.Folder;
import garage.core.sandbox.Envelope;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Fills a workspace before its first use. */
public interface Setup {
    /**
     * @param fresh whether the folder has just been made and no session can reach it, so that it and the home may be replaced whole
     * @param history a store of file history that the files are about to be captured into. A setup may fill it ahead
     */
    record Site(
            String workspaceId,
            Folder files,
            Path home,
            boolean fresh,
            Consumer<Progress> progress,
            @Nullable Path history) {
        public Site(String workspaceId, Folder files, Path home, boolean fresh, Consumer<Progress> progress) {
            this(workspaceId, files, home, fresh, progress, null);
        }

        public Site withHistory(Path store) {
            return new Site(workspaceId, files, home, fresh, progress, store);
        }
    }

    /** @param step from 1 */
    record Progress(int step, int total, String label, State state) {}

    enum State {
        STARTED,
        FINISHED
    }

    /** Runs on a virtual thread, which is interrupted to stop it. Returns only once nothing more writes to the site. */
    Envelope run(Site site) throws InterruptedException;
}
