package garage.templates.provision;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What an admin lets a namespace's own templates and params use of the server's.
 *
 * @param env names for {@code {env:NAME}}
 * @param params names of managed params
 * @param paths host folders to copy from
 * @param repos clone URLs, or prefixes of them that end in a slash, to mint tokens for
 */
public record Grants(
        @Nullable List<String> env,
        @Nullable List<String> params,
        @Nullable List<String> paths,
        @Nullable List<String> repos) {
    public static final Vault.Key<Grants> KEY = new Vault.Key<>("grants", Grants.class, SecretParts.NONE);
    public static final Grants NONE = new Grants(null, null, null, null);

    public Grants {
        env = Json.orNone(env);
        params = Json.orNone(params);
        paths = Json.orNone(paths);
        repos = Json.orNone(repos);
        if (!paths.stream().allMatch(path -> path.matches("/[^\0]+"))) {
            throw GarageException.invalid("`paths` must hold absolute paths other than /");
        }
        if (!repos.stream().allMatch(repo -> repo.matches("https?://[^/@]+/.*"))) {
            throw GarageException.invalid(
                    "`repos` must hold URLs such as https://github.com/acme/ or https://github.com/acme/app");
        }
    }

    boolean coversRepo(String url) {
        String repo = url.toLowerCase(Locale.ROOT).replaceFirst("\\.git$", "");
        return Json.orNone(repos).stream()
                .map(granted -> granted.toLowerCase(Locale.ROOT).replaceFirst("\\.git$", ""))
                .anyMatch(
                        granted -> // A token is for the last two names, so beneath an owner there may be only one more.
                        granted.endsWith("/")
                                        ? repo.startsWith(granted)
                                                && (repo.indexOf('/', granted.length()) < 0
                                                        || granted.matches("https?://[^/]+/"))
                                        : repo.equals(granted));
    }

    Optional<Path> folderHolding(Path path) {
        return Json.orNone(paths).stream()
                .map(granted -> Path.of(granted).normalize())
                .filter(path::startsWith)
                .findFirst();
    }
}
