package garage.server.box;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.files.Folder;
import garage.templates.Entry;
import garage.templates.FolderLibrary;
import garage.templates.Template;
import garage.templates.box.BoxSection;
import garage.templates.box.Manifest;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Writes the folder that a box is deployed from. It replaces the files that it writes, and touches no other. */
public final class BoxBuilder {
    public static final String KEY = "glovebox.key";
    static final String MANIFEST = "glovebox.json";
    static final String TEMPLATE = "template.json";
    static final String SERVER = "server";

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(param|env):");

    /** @param newKey whether the key was made by this build */
    public record Built(Manifest manifest, boolean newKey) {}

    private final Entry.Usable entry;
    private final Folder out;
    private int assets;

    private BoxBuilder(Entry.Usable entry, Path out) {
        this.entry = entry;
        this.out = new Folder(out);
    }

    /** @param name in place of the template's own for the box */
    public static Built build(Entry.Usable entry, Path out, @Nullable String name, boolean rotateKey) {
        var section = entry.template().box();
        if (section == null) {
            throw GarageException.invalid(
                    "The template `" + entry.name() + "` has no `box` section; \"box\": {} is enough");
        }
        requireParams(entry.template(), section.manifest(name, ""));
        try {
            return new BoxBuilder(entry, Files.createDirectories(out).toRealPath()).write(section, name, rotateKey);
        } catch (IOException e) {
            throw GarageException.invalid("Cannot write to " + out + " (" + e + ")");
        }
    }

    /** @param strict whether every unknown field is a fault */
    public static Entry.Usable read(Path template, boolean strict) {
        return switch (FolderLibrary.read(template, strict)) {
            case Entry.Usable usable -> usable;
            case Entry.Broken(var problem) -> throw GarageException.invalid(template + ": " + problem.message());
        };
    }

    private Built write(BoxSection section, @Nullable String name, boolean rotateKey) throws IOException {
        requireOurs();
        // What is copied in may have been private, and is opened to all for the image's user.
        Files.setAttribute(out.root(), "unix:mode", 0700);
        boolean newKey = rotateKey || out.stat(KEY).isEmpty();
        String key = newKey
                ? Base64.getUrlEncoder().withoutPadding().encodeToString(Ids.randomBytes(32))
                : out.readText(KEY, 4096);
        if (!key.matches("\\p{Graph}+")) {
            throw GarageException.invalid(out.root().resolve(KEY) + " holds no key; --rotate-key makes a new one");
        }
        var manifest = section.manifest(name, key);
        // Apart, so that a build that fails leaves the last one whole.
        String staging = ".building";
        out.delete(staging);
        try {
            out.write(staging + "/" + TEMPLATE, pretty(resolved(staging)), null);
            out.write(staging + "/" + MANIFEST, pretty(manifest), null);
            Files.copy(ownJar(), out.root().resolve(staging).resolve("garage.jar"));
            openToAll(out.root().resolve(staging));
            writeKey(key);
            out.delete(SERVER);
            Files.move(out.root().resolve(staging), out.root().resolve(SERVER));
        } finally {
            out.delete(staging);
        }
        out.write(MANIFEST, pretty(manifest), null);
        var recipes = new Recipes(manifest);
        out.write("Dockerfile", recipes.dockerfile().getBytes(UTF_8), null);
        out.write("nixpacks.toml", recipes.nixpacks().getBytes(UTF_8), null);
        out.write(".env.example", recipes.environment().getBytes(UTF_8), null);
        for (String ignores : List.of(".dockerignore", ".gitignore")) {
            if (out.stat(ignores).isEmpty()) {
                out.write(ignores, (KEY + "\n.env\n").getBytes(UTF_8), null);
            }
        }
        return new Built(manifest, newKey);
    }

    /** A box has no caller to give params, so they come from its variables. */
    private static void requireParams(Template template, Manifest manifest) {
        for (var param : Json.orNone(template.params())) {
            if (Boolean.TRUE.equals(param.required())
                    && param.fallback() == null
                    && !manifest.env().containsKey(param.name())) {
                throw GarageException.invalid(
                        "The param " + param.name() + " is required, so `box.env` needs a variable of that name");
            }
        }
    }

    private void requireOurs() {
        boolean built = out.stat(KEY).isPresent() || out.stat(MANIFEST).isPresent();
        boolean empty = List.of(".building", ".git", ".env").containsAll(out.names());
        if (!(built || empty)
                || (out.stat(SERVER).isPresent()
                        && out.stat(SERVER + "/" + MANIFEST).isEmpty())) {
            throw GarageException.invalid(out.root() + " holds files that are not a box's; give another --out");
        }
    }

    /** Closed to others before the key is in it. */
    private void writeKey(String key) throws IOException {
        Path fresh = Files.createTempFile(out.root(), ".key", "");
        Files.move(Files.writeString(fresh, key + "\n"), out.root().resolve(KEY), StandardCopyOption.ATOMIC_MOVE);
    }

    /** The document, with what it takes from the host's disk copied beside it. */
    private ObjectNode resolved(String staging) {
        var document = entry.document().deepCopy().put("name", entry.name());
        document.remove("$schema");
        for (var skill : document.path("skills")) {
            if (skill.hasNonNull("from")) {
                String from = skill.get("from").asString();
                ((ObjectNode) skill)
                        .put("from", carry(entry.skillFolder(from).root().resolve(from), staging));
            }
        }
        for (var step : document.path("steps")) {
            if (step.hasNonNull("from")) {
                String from = step.get("from").asString();
                if (PLACEHOLDER.matcher(from).find()) {
                    if (!from.startsWith("/") && !PLACEHOLDER.matcher(from).lookingAt()) {
                        throw GarageException.invalid(
                                "A `copy` with a placeholder is read where the box runs, so its `from` must be absolute");
                    }
                } else {
                    ((ObjectNode) step)
                            .put(
                                    "from",
                                    carry(
                                            requireNonNullElse(entry.folder(), Path.of("/"))
                                                    .resolve(from),
                                            staging));
                }
            }
        }
        return document;
    }

    /** Returns the copy's path from the template. It keeps its name, which is a skill's. */
    private String carry(Path source, String staging) {
        Path real;
        try {
            real = source.toRealPath();
        } catch (IOException e) {
            throw GarageException.invalid("The template copies " + source + ", which is not there");
        }
        if (out.root().startsWith(real)) {
            throw GarageException.invalid(
                    "The template copies " + real + ", which holds the build and its key; give another --out");
        }
        String path = "assets/" + ++assets + "/" + source.normalize().getFileName();
        out.copyIn(Folder.above(real), real.toString(), staging + "/" + path);
        return path;
    }

    /** The image's user is not the one who built, whose umask may be strict. */
    private static void openToAll(Path folder) throws IOException {
        try (var paths = Files.walk(folder)) {
            for (Path path : paths.filter(found -> !Files.isSymbolicLink(found)).toList()) {
                Files.setAttribute(path, "unix:mode", Files.isExecutable(path) ? 0755 : 0644);
            }
        }
    }

    private static Path ownJar() {
        var jar = Path.of(URI.create(BoxBuilder.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toString()));
        if (!Files.isRegularFile(jar)) {
            throw GarageException.invalid("A box can be built only by garage.jar, which it takes along");
        }
        return jar;
    }

    private static byte[] pretty(Object value) {
        return (Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value) + "\n").getBytes(UTF_8);
    }
}
