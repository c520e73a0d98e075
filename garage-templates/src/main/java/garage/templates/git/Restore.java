package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Name;
import garage.core.files.StagedFile;
import garage.core.files.Stat;
import java.io.IOException;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Takes a workspace from its latest state to another. A file is removed or replaced only if the latest state holds it
 * just as it is, so nothing is lost, and a second run, which finds other ignore rules in force, removes nothing more.
 */
final class Restore {
    private static final int MAX_ASIDE_STEM = 230;

    private final StateStore store;
    private final Folder workspace;
    private final Survey survey;

    Restore(StateStore store, Folder workspace) throws IOException {
        this.store = store;
        this.workspace = workspace;
        survey = new Survey(store.cache(), Content::id);
    }

    void run(String id) throws IOException {
        var wanted = store.state(id);
        try (var root = workspace.open()) {
            fill(root, Scope.of(workspace), store.latest(), wanted);
            root.syncFileSystem();
        }
        store.commit(wanted);
    }

    private void fill(Handle folder, Scope outer, @Nullable Node heldFolder, @Nullable Node wantedFolder)
            throws IOException {
        var held = store.children(heldFolder);
        var wanted = store.children(wantedFolder);
        if ((folder.stat().mode() & 0500) != 0500) {
            folder.unlock();
        }
        for (var entry : folder.list()) {
            if (entry.kind() == FileKind.FILE
                    && StagedFile.isAbandoned(entry.name().raw())) {
                folder.remove(entry);
            }
        }
        // First, so that the rest is judged by the rules that will be in force afterwards.
        var scope = outer.withRepository(folder);
        settle(folder, Scope.GITIGNORE, scope, held.get(Scope.GITIGNORE), wanted.get(Scope.GITIGNORE));
        scope = scope.withGitignore(folder);
        var names = new TreeSet<>(held.keySet());
        names.addAll(wanted.keySet());
        names.remove(Scope.GITIGNORE);
        for (var name : names) {
            settle(folder, name, scope, held.get(name), wanted.get(name));
        }
    }

    private void settle(Handle folder, Name name, Scope scope, @Nullable Node held, @Nullable Node wanted)
            throws IOException {
        survey.checkTime();
        var stat = Survey.stat(folder, name);
        boolean isFolder = stat != null && stat.kind() == FileKind.FOLDER;
        if (wanted == null || wanted.isFolder() != isFolder) {
            if (stat != null && held != null && scope.holds(name, isFolder)) {
                remove(folder, name, scope, stat, held);
            }
            if (stat != null && wanted != null) {
                setAside(folder, name);
            }
        }
        if (wanted == null) {
            return;
        } else if (wanted.isFolder()) {
            if (!isFolder) {
                folder.unlock();
                folder.makeFolder(name);
            }
            try (var child = folder.folder(name)) {
                fill(child, scope.enter(name), held, wanted);
            }
        } else if (stat == null || isFolder) {
            write(folder, name, wanted);
        } else {
            var found = read(folder, name, scope, stat);
            if (!wanted.equals(found)) {
                if (found == null || !found.equals(held)) {
                    setAside(folder, name);
                }
                write(folder, name, wanted);
            }
        }
    }

    private void remove(Handle folder, Name name, Scope scope, Stat stat, Node held) throws IOException {
        if (stat.kind() == FileKind.FOLDER && held.isFolder()) {
            try (var child = folder.folderOrNull(name)) {
                if (child != null) {
                    fill(child, scope.enter(name), held, null);
                }
            }
            folder.unlock();
            folder.removeIfEmpty(name);
        } else if (held.equals(read(folder, name, scope, stat))) {
            folder.unlock();
            folder.remove(new Handle.Entry(name, FileKind.FILE));
        }
    }

    /**
     * What stands in the way, and no state holds, lives on in a folder that ignores itself. It may be a secret, and the
     * rule that hid it from git and from checkpoints would not match another name.
     */
    private void setAside(Handle folder, Name name) throws IOException {
        folder.unlock();
        if (prune(folder, name, 0) || folder.stat(name).isEmpty()) {
            return;
        }
        String stem = name.raw().substring(0, Math.min(name.raw().length(), MAX_ASIDE_STEM)) + ".kept-";
        int number = 1;
        while (!folder.makeFolder(new Name(stem + number))) {
            survey.checkTime();
            number++;
        }
        try (var kept = folder.folder(new Name(stem + number));
                var rules = kept.create(Scope.GITIGNORE)) {
            rules.write(new byte[] {'*', '\n'}, 2, 0);
            if (!folder.moveIfFree(name, kept, name.equals(Scope.GITIGNORE) ? new Name("gitignore") : name)) {
                throw new IOException("Cannot set " + name + " aside");
            }
        }
    }

    /** Removes a folder that holds nothing but folders. */
    private boolean prune(Handle parent, Name name, int depth) throws IOException {
        survey.checkTime();
        try (var folder = parent.folderOrNull(name)) {
            if (folder == null || depth > Capture.MAX_DEPTH || name.equals(Scope.GIT)) {
                return false;
            }
            folder.unlock();
            for (var entry : folder.list()) {
                if (!prune(folder, entry.name(), depth + 1)) {
                    return false;
                }
            }
        }
        return parent.removeIfEmpty(name);
    }

    private void write(Handle folder, Name name, Node node) throws IOException {
        var content = store.content(node);
        folder.unlock();
        if (node.isLink()) {
            var target = new Name(new String(content.bytes(), ISO_8859_1));
            folder.remove(new Handle.Entry(name, FileKind.FILE));
            folder.makeLink(name, target);
            return;
        }
        try (var file = workspace.stage(folder)) {
            if (!content.copyTo(file.stream()).equals(node.id())) {
                throw new IOException("The object " + node.id().name() + " is damaged");
            }
            file.commit(name, node.mode() & 0777);
        }
    }

    private @Nullable Node read(Handle folder, Name name, Scope scope, Stat stat) throws IOException {
        return survey.read(folder, name, scope.base() + name.raw(), stat);
    }
}
