package garage.tasks.webhook;

import static java.util.stream.Collectors.joining;

import garage.core.Secret;
import garage.core.store.Vault;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace's key for Standard Webhooks. For a day after a rotation, the one before signs too. */
record SigningSecret(Secret current, @Nullable Secret previous, long rotatedAt) {
    static final Vault.Key<SigningSecret> KEY = new Vault.Key<>("webhook_secret", SigningSecret.class);

    private static final Duration OVERLAP = Duration.ofDays(1);

    static SigningSecret after(@Nullable SigningSecret old, Instant now) {
        return new SigningSecret(
                Secret.of(StandardWebhooks.newSecret()), old == null ? null : old.current(), now.toEpochMilli());
    }

    Map<String, String> headers(String id, Instant now, String body) {
        String at = String.valueOf(now.getEpochSecond());
        boolean overlaps = now.isBefore(Instant.ofEpochMilli(rotatedAt).plus(OVERLAP));
        String signatures = Stream.concat(Stream.of(current), Stream.ofNullable(overlaps ? previous : null))
                .map(secret -> StandardWebhooks.signature(StandardWebhooks.key(secret.reveal()), id, at, body))
                .collect(joining(" "));
        return Map.of("webhook-id", id, "webhook-timestamp", at, "webhook-signature", signatures);
    }
}
