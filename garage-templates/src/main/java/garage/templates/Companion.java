package garage.templates;

import static java.util.Objects.requireNonNullElse;

import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A service that Garage asks for templates or tokens, and the headers, which are secret, that it asks with. */
public record Companion(String url, @Nullable Map<String, Secret> headers) {
    /** @param name the setting or field, for a refusal */
    public static Companion of(String url, @Nullable Map<String, Secret> headers, String name) {
        Http.url(url.replace("{repo}", "repo"), name);
        var plaintexts = Secret.revealValues(requireNonNullElse(headers, Map.of()));
        return new Companion(url.strip(), Secret.wrapValues(Http.headers(plaintexts, "The headers for " + name)));
    }

    /** Without its login, and with its query masked. */
    public String shownUrl() {
        return SecretDetector.maskUrl(url.replaceFirst("//[^/?#]*@", "//"));
    }

    @Override
    public String toString() {
        return shownUrl();
    }

    Http.Fetched get(Http http, String address, Map<String, String> more, int maxBytes, Duration limit)
            throws IOException {
        var all = Secret.revealValues(requireNonNullElse(headers, Map.of()));
        all.putAll(more);
        return http.fetch("GET", URI.create(address), all, List.of(), maxBytes, limit);
    }
}
