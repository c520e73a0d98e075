package garage.server.box;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.JsonDocument;
import garage.core.Secret;
import garage.core.net.Http;
import garage.core.permission.PermissionMode;
import garage.templates.Entry;
import garage.templates.box.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A built folder with the environment that it is to run in, checked against each other.
 *
 * @param environment with the declared defaults, and without the key and empty values
 * @param publicUrl null for the box's own port on localhost
 */
public record Deployment(
        Path folder,
        Manifest manifest,
        Entry.Usable template,
        String key,
        Map<String, String> environment,
        int port,
        @Nullable String publicUrl) {
    /** @param folder what {@link BoxBuilder} wrote, or the {@code server} folder in it */
    public static Deployment load(Path folder, Map<String, String> given) {
        var manifest = manifest(folder.resolve(BoxBuilder.MANIFEST));
        var environment = new HashMap<>(given);
        environment.values().removeIf(String::isEmpty); // As .env.example leaves them.
        String key = requireNonNullElse(environment.remove("GLOVEBOX_KEY"), "").strip();
        if (key.isEmpty()) {
            throw GarageException.invalid("Set GLOVEBOX_KEY to the text of " + BoxBuilder.KEY);
        }
        if (!Manifest.fingerprint(key).equals(manifest.keyFingerprint())) {
            throw GarageException.invalid(
                    "GLOVEBOX_KEY is not the key that this box was built with, whose fingerprint is "
                            + manifest.keyFingerprint());
        }
        var missing = new ArrayList<String>();
        manifest.env().forEach((name, variable) -> {
            if (variable.fallback() != null) {
                environment.putIfAbsent(name, variable.fallback());
            } else if (Boolean.TRUE.equals(variable.required()) && !environment.containsKey(name)) {
                missing.add(name);
            }
        });
        if (!missing.isEmpty()) {
            throw GarageException.invalid("This box needs these variables to be set: " + String.join(", ", missing));
        }
        String port = environment.getOrDefault("GLOVEBOX_PORT", "8080").strip();
        if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
            throw GarageException.invalid("GLOVEBOX_PORT must be from 0 to 65535");
        }
        String url = environment.get("GLOVEBOX_PUBLIC_URL");
        return new Deployment(
                folder,
                manifest,
                template(folder),
                key,
                environment,
                Integer.parseInt(port),
                url == null
                        ? null
                        : Http.url(url, "GLOVEBOX_PUBLIC_URL").toString().replaceFirst("(?<!/)/++$", ""));
    }

    /** The declared variables that have a value. */
    Map<String, Secret> params() {
        var params = new HashMap<>(environment);
        params.keySet().retainAll(manifest.env().keySet());
        return Secret.wrapValues(params);
    }

    /** Nobody is asked unless the template says so, since most clients do not watch for questions. */
    PermissionMode mode() {
        var section = template.template().box();
        return requireNonNullElse(section == null ? null : section.permissionMode(), PermissionMode.BYPASS);
    }

    @Override
    public String toString() {
        return manifest.name() + " " + manifest.version();
    }

    private static Manifest manifest(Path file) {
        try {
            return new JsonDocument(Files.readAllBytes(file)).bind(Manifest.class, false);
        } catch (IOException e) {
            throw GarageException.invalid("Cannot read " + file + "; give the folder that `garage box build` wrote");
        } catch (GarageException e) {
            throw GarageException.invalid(file + ": " + e.getMessage());
        }
    }

    private static Entry.Usable template(Path folder) {
        Path nested = folder.resolve(BoxBuilder.SERVER);
        return BoxBuilder.read((Files.isDirectory(nested) ? nested : folder).resolve(BoxBuilder.TEMPLATE), false);
    }
}
