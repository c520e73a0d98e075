package garage.templates;

import garage.core.GarageException;
import garage.core.JsonDocument;
import garage.core.files.Folder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** What a catalog holds under a name. */
public sealed interface Entry {
    String name();

    /** What is wrong with it, if anything. */
    List<Problem> problems();

    record Problem(String name, String source, String message) {}

    /**
     * @param trusted whether the operator wrote it
     * @param folder where its skills and relative {@code copy} sources are, if it is a file
     */
    record Usable(
            String name,
            Template template,
            ObjectNode document,
            Contract contract,
            boolean trusted,
            @Nullable Path folder,
            List<Problem> problems)
            implements Entry {
        /** The template's own folder, once it is seen to hold this skill. */
        public Folder skillFolder(String from) {
            if (folder == null) {
                throw GarageException.invalid("A skill's `from` works only in a template file; give its `files`");
            }
            try {
                var library = new Folder(folder.toRealPath());
                if (!library.relative(from).isEmpty()
                        && library.stat(from + "/" + Template.SkillFile.MAIN).isPresent()) {
                    return library;
                }
            } catch (IOException | GarageException e) { // Refused below, without naming the host's path.
            }
            throw GarageException.invalid(
                    "The skill " + from + " must be a folder beside the template that holds a SKILL.md");
        }

        /** The document with its name, and with its secrets masked. */
        public ObjectNode shown() {
            return TemplateSecrets.mask(document).put("name", name);
        }
    }

    /** It hides the same name in the layers below, since running one of those in its place would be a surprise. */
    record Broken(Problem problem) implements Entry {
        @Override
        public String name() {
            return problem.name();
        }

        @Override
        public List<Problem> problems() {
            return List.of(problem);
        }
    }

    /** Where a document is read from. {@code label} is fit to show to a tenant. */
    record Origin(String label, boolean trusted, @Nullable Path folder) {}

    /** @param strict whether a malformed value in {@code deliverable} makes the entry broken, instead of being dropped */
    static Entry read(byte[] json, String fallbackName, Origin origin, boolean strict) {
        String name = fallbackName;
        try {
            if (json.length > Template.MAX_BYTES) {
                throw GarageException.invalid("A template may have at most 4 MiB");
            }
            var document = new JsonDocument(json);
            String named = document.tree().path("name").isString()
                    ? document.tree().get("name").asString()
                    : fallbackName;
            name = named;
            var template = document.bind(Template.class, true);
            try {
                Contract.requireKnownFields(document.tree().path("deliverable"));
            } catch (GarageException e) {
                throw GarageException.invalid(document.located(e.getMessage()));
            }
            var problems = new ArrayList<Problem>();
            var contract = Contract.of(
                    template.deliverable(),
                    dropped -> problems.add(new Problem(named, origin.label(), document.located(dropped))));
            return strict && !problems.isEmpty()
                    ? new Broken(problems.getFirst())
                    : new Usable(
                            named, template, document.tree(), contract, origin.trusted(), origin.folder(), problems);
        } catch (GarageException e) {
            return new Broken(new Problem(name, origin.label(), e.getMessage()));
        }
    }
}
