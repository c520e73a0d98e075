package garage.core.sandbox.git;

import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.util.List;

/** Walks a whole workspace, ignored directories included, for everything that git would take for a repository. */
final class RepositoryFinder {
    /** Git cannot open a longer path. */
    private static final int MAX_PATH_LENGTH = 4096;

    /** Paths are relative to the workspace, with one char for each byte. */
    interface Visitor {
        /** Receives a {@code .git} directory, file or link. */
        void visitGitEntry(Handle parent, Handle.Entry entry, String path);

        /** Receives a directory that has the layout of a bare repository. Returns whether to search it too. */
        boolean visitBareRepository(Handle directory, String path);
    }

    private final Visitor visitor;

    private RepositoryFinder(Visitor visitor) {
        this.visitor = visitor;
    }

    static void search(Folder workspace, Visitor visitor) {
        try (var root = workspace.open()) {
            new RepositoryFinder(visitor).searchDirectory(root, "");
        }
    }

    /** A command can hide a repository in a directory that may be entered but not listed. */
    static List<Handle.Entry> listEntries(Handle directory) {
        try {
            return directory.list();
        } catch (GarageException e) {
            if (e.code() != FORBIDDEN) {
                throw e;
            }
            directory.unlock();
            return directory.list();
        }
    }

    private void searchDirectory(Handle directory, String prefix) {
        var entries = listEntries(directory);
        boolean isBare = hasEntry(entries, GitMetadata.HEAD)
                && (hasEntry(entries, "commondir") || (hasEntry(entries, "objects") && hasEntry(entries, "refs")));
        if (isBare && !visitor.visitBareRepository(directory, prefix)) {
            return;
        }
        for (var entry : isBare ? listEntries(directory) : entries) {
            Name name = entry.name();
            if (name.raw().equalsIgnoreCase(HostRepository.GIT)) {
                visitor.visitGitEntry(directory, entry, prefix + name.raw());
            } else if (entry.kind() == FileKind.FOLDER && prefix.length() < MAX_PATH_LENGTH) {
                try (var child = directory.folder(name)) {
                    searchDirectory(child, prefix + name.raw() + "/");
                } catch (GarageException e) {
                    if (e.code() == UNAVAILABLE) {
                        throw e;
                    } // Otherwise it was removed meanwhile, or belongs to another user.
                }
            }
        }
    }

    private static boolean hasEntry(List<Handle.Entry> entries, String name) {
        return entries.stream().anyMatch(entry -> entry.name().raw().equalsIgnoreCase(name));
    }
}
