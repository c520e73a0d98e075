package garage.core.files;

import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;

/** Copies files, folders and links with their modes and times. It follows no link on either side, and leaves out pipes and sockets. */
final class TreeCopy {
    /** Each level holds two descriptors and a stack frame. */
    private static final int MAX_DEPTH = 200;

    private TreeCopy() {}

    /** A folder is merged into one that is there; anything else is replaced. */
    static void copy(Handle from, Handle.Entry entry, Handle to, Name name) {
        copy(from, entry, to, name, false, 0);
    }

    /** A running command may have removed it since it was listed. */
    private static void copyIfThere(Handle from, Handle.Entry entry, Handle to, boolean knownAbsent, int depth) {
        try {
            copy(from, entry, to, entry.name(), knownAbsent, depth);
        } catch (GarageException e) {
            if (e.code() != NOT_FOUND) {
                throw e;
            }
        }
    }

    private static void copy(Handle from, Handle.Entry entry, Handle to, Name name, boolean knownAbsent, int depth) {
        if (Thread.currentThread().isInterrupted() || depth > MAX_DEPTH) {
            throw GarageException.invalid(
                    depth > MAX_DEPTH ? "Folders are nested more than " + MAX_DEPTH + " deep" : "The copy was stopped");
        }
        if (!knownAbsent && entry.kind() != FileKind.FOLDER) {
            to.remove(new Handle.Entry(name, FileKind.FILE));
        }
        switch (entry.kind()) {
            case FOLDER -> {
                boolean made = to.makeFolder(name);
                try (var source = from.folder(entry.name());
                        var target = to.folder(name)) {
                    source.list().forEach(child -> copyIfThere(source, child, target, made, depth + 1));
                    if (made) {
                        try (var opened = target.file(Name.SELF)) {
                            opened.takeAfter(source.stat());
                        }
                    }
                }
            }
            case FILE -> {
                try (var source = from.file(entry.name());
                        var target = to.create(name)) {
                    var stat = source.stat();
                    target.fillFrom(source, stat.kind() == FileKind.FILE ? stat.size() : 0);
                    target.takeAfter(stat);
                }
            }
            case LINK -> to.makeLink(name, from.linkTarget(entry.name()));
            case SPECIAL -> {}
        }
    }
}
