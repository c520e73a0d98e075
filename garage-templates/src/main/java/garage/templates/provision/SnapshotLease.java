package garage.templates.provision;

import static java.util.Objects.requireNonNull;

import garage.core.files.Folder;
import garage.core.workspace.Setup;

/** A built snapshot, which is not removed until this is closed. */
public final class SnapshotLease implements AutoCloseable {
    private final Snapshot snapshot;
    private final Runnable scheduleSpares;
    private final Runnable release;

    SnapshotLease(Snapshot snapshot, Runnable scheduleSpares, Runnable release) {
        this.snapshot = snapshot;
        this.scheduleSpares = scheduleSpares;
        this.release = release;
    }

    /** The workspace's files, for reading only. */
    public Folder getFiles() {
        return snapshot.getDirectory(Snapshot.FILES);
    }

    /** The home directory, for reading only. */
    public Folder getHome() {
        return snapshot.getDirectory(Snapshot.HOME);
    }

    /** Holds whatever the builder and later users record about the snapshot. No sandbox sees it. */
    public Folder getMetadata() {
        return snapshot.getDirectory(Snapshot.METADATA);
    }

    /** Replaces the files, the home directory and, if both have one, the file history of a fresh {@code site}. */
    public void copyTo(Setup.Site site) {
        site.progress().accept(new Setup.Progress(1, 1, "copy the snapshot", Setup.State.STARTED));
        snapshot.handTo(site);
        site.progress().accept(new Setup.Progress(1, 1, "copy the snapshot", Setup.State.FINISHED));
        scheduleSpares.run();
    }

    Snapshot.Marker getMarker() {
        return requireNonNull(snapshot.marker());
    }

    @Override
    public void close() {
        release.run();
    }
}
