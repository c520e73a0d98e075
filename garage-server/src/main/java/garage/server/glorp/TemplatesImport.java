package garage.server.glorp;

import garage.core.files.Folder;
import garage.templates.FolderLibrary;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** A folder of template files, with the skill folders beside them. They are copied as they are, since people wrote them. */
final class TemplatesImport {
    private static final String DRAFT = ".importing";

    private TemplatesImport() {}

    static void run(Path from, Path to, Journal journal, Report report) {
        if (!Files.isDirectory(from) || Folder.real(from).equals(Folder.real(to))) {
            return;
        }
        report.attempt(from.toString(), _ -> {
            var target = new Folder(Folder.createPrivate(to));
            for (String name : Source.names(from)) {
                String path = to.getFileName() + "/" + name;
                report.attempt(
                        path,
                        own -> journal.once(Report.Kind.TEMPLATE, path, own, () -> {
                            copy(Folder.real(from.resolve(name)), target, name);
                            if (name.endsWith(".json")) {
                                FolderLibrary.read(to.resolve(name), false)
                                        .problems()
                                        .forEach(problem -> own.note(problem.message()));
                            }
                        }));
            }
        });
    }

    private static void copy(Path entry, Folder target, String name) {
        if (Files.exists(target.root().resolve(name), LinkOption.NOFOLLOW_LINKS)) {
            throw Journal.taken();
        }
        try {
            target.delete(DRAFT);
            target.copyIn(Folder.above(entry), entry.getFileName().toString(), DRAFT + "/" + name);
            target.moveIn(new Folder(target.root().resolve(DRAFT)), ".");
        } finally {
            target.delete(DRAFT);
        }
    }
}
