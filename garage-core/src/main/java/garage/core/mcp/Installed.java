package garage.core.mcp;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.SecretDetector;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What may be shown of a stored server. A command's arguments and environment may be secret, and are left out. */
@JsonNaming(SnakeCaseStrategy.class)
public record Installed(
        String provider,
        @Nullable String url,
        @JsonInclude(NON_NULL) @Nullable String command,
        @Nullable String defaultIdentity,
        List<Account> identities,
        List<String> tools,
        Instant syncedAt) {
    public record Account(
            String name, @JsonInclude(NON_NULL) @Nullable String label) {}

    static Installed of(Listing listing) {
        var server = listing.server();
        var usual = server.identity(null);
        return new Installed(
                server.provider(),
                server.shownUrl(),
                server.command() == null ? null : SecretDetector.mask(server.command()),
                usual == null ? null : usual.name(),
                server.accounts().stream()
                        .map(identity -> new Account(identity.name(), identity.label()))
                        .toList(),
                listing.toolNames(),
                listing.syncedAt());
    }
}
