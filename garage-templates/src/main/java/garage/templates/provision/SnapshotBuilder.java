package garage.templates.provision;

import garage.core.files.Folder;
import garage.core.workspace.Setup;

/** Fills a new snapshot. */
public interface SnapshotBuilder {
    /**
     * @param site its file history, if anything is captured into it, is kept and copied with the files
     * @param metadata see {@link SnapshotLease#getMetadata}
     */
    void build(Setup.Site site, Folder metadata) throws InterruptedException;
}
