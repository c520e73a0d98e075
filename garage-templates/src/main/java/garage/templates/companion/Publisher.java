package garage.templates.companion;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Stat;
import garage.templates.Catalog;
import garage.templates.Entry;
import garage.templates.FolderLibrary;
import garage.templates.Template;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** A folder's templates as a registry serves them: whole, with each skill's files in the document. */
public final class Publisher {
    private static final Logger log = LoggerFactory.getLogger(Publisher.class);

    private final Catalog catalog;

    public Publisher(Path folder) {
        catalog = new Catalog(List.of(new FolderLibrary(folder)));
    }

    /** One whose skill cannot be carried is left out. */
    public List<ObjectNode> documents() {
        var documents = new ArrayList<ObjectNode>();
        for (var entry : catalog.list().templates()) {
            try {
                documents.add(inlined(entry));
            } catch (GarageException e) {
                log.warn("Template {} is left out: {}", entry.name(), e.getMessage());
            }
        }
        return documents;
    }

    private static ObjectNode inlined(Entry.Usable entry) {
        var document = entry.document().deepCopy().put("name", entry.name());
        for (var skill : document.path("skills")) {
            if (skill.hasNonNull("from") && skill instanceof ObjectNode object) {
                String from = object.remove("from").asString();
                var library = entry.skillFolder(from);
                var files = new ArrayList<Template.SkillFile>();
                library.walk(from, (path, stat) -> {
                    if (stat.kind() != FileKind.FOLDER) {
                        files.add(new Template.SkillFile(path, text(library, from + "/" + path, stat)));
                    }
                });
                object.put(
                                "name",
                                object.path("name")
                                        .asString(Path.of(library.relative(from))
                                                .getFileName()
                                                .toString()))
                        .set("files", Json.tree(files));
            }
        }
        return document;
    }

    private static String text(Folder library, String path, Stat stat) {
        var text = stat.kind() == FileKind.FILE && stat.size() <= Template.MAX_BYTES
                ? Text.decode(library.read(path, Template.MAX_BYTES))
                : Optional.<String>empty();
        return text.orElseThrow(() -> GarageException.invalid(path + " is a link, is over 4 MiB or is not UTF-8 text"));
    }
}
