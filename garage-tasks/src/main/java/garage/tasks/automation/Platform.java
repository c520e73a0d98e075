package garage.tasks.automation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonValue;
import garage.core.GarageException;
import garage.core.Ids;
import garage.tasks.webhook.StandardWebhooks;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A sender of webhooks, and how it signs them. All use HMAC-SHA256. */
public enum Platform {
    GITHUB("github"),
    SLACK("slack"),
    LINEAR("linear"),
    SENTRY("sentry"),
    PAGERDUTY("pagerduty"),
    TEAMS("microsoftTeams"),
    /** Any sender that follows Standard Webhooks, Garage among them. */
    WEBHOOK("webhook");

    private static final long TOLERANCE_S = 300;

    /** @param header empty for one that is absent */
    public record Delivery(UnaryOperator<String> header, String body) {}

    private final String id;

    Platform(String id) {
        this.id = id;
    }

    @JsonValue
    public String id() {
        return id;
    }

    public static Optional<Platform> named(String id) {
        return Stream.of(values())
                .filter(platform -> platform.id.equalsIgnoreCase(id))
                .findFirst();
    }

    static String names() {
        return Stream.of(values()).map(Platform::id).collect(joining(", "));
    }

    boolean signed(Delivery delivery, String secret, Instant now) {
        var header = delivery.header();
        String body = delivery.body();
        byte[] key = key(secret);
        UnaryOperator<String> hex = text -> HexFormat.of().formatHex(Ids.hmacSha256(key, text));
        UnaryOperator<String> base64 = text -> Base64.getEncoder().encodeToString(Ids.hmacSha256(key, text));
        return switch (this) {
            case GITHUB -> holds(header.apply("X-Hub-Signature-256"), ",", "sha256=" + hex.apply(body));
            case LINEAR -> holds(header.apply("Linear-Signature"), ",", hex.apply(body));
            case SENTRY -> holds(header.apply("Sentry-Hook-Signature"), ",", hex.apply(body));
            case PAGERDUTY -> holds(header.apply("X-PagerDuty-Signature"), ",", "v1=" + hex.apply(body));
            case TEAMS -> holds(header.apply("Authorization"), ",", "HMAC " + base64.apply(body));
            case SLACK -> {
                String at = header.apply("X-Slack-Request-Timestamp");
                yield isRecent(at, now)
                        && holds(header.apply("X-Slack-Signature"), ",", "v0=" + hex.apply("v0:" + at + ":" + body));
            }
            case WEBHOOK -> {
                String at = header.apply("webhook-timestamp");
                yield isRecent(at, now)
                        && holds(
                                header.apply("webhook-signature"),
                                " ",
                                StandardWebhooks.signature(key, header.apply("webhook-id"), at, body));
            }
        };
    }

    /** Of what the signature covers, so that a replay under a new delivery header is still a repeat. */
    String identity(Delivery delivery) {
        return Ids.sha256(this == WEBHOOK ? delivery.header().apply("webhook-id") : delivery.body());
    }

    /** The kind of event, for the senders that give it only in a header. */
    String event(Delivery delivery) {
        return this == GITHUB
                ? delivery.header().apply("X-GitHub-Event")
                : this == SENTRY ? delivery.header().apply("Sentry-Hook-Resource") : "";
    }

    byte[] key(String secret) {
        try {
            byte[] key = this == TEAMS || this == WEBHOOK ? StandardWebhooks.key(secret) : secret.getBytes(UTF_8);
            if (key.length >= 8) {
                return key;
            }
        } catch (IllegalArgumentException e) {
            // Refused below.
        }
        throw GarageException.invalid(
                "`secret` must have at least 8 bytes" + (this == TEAMS || this == WEBHOOK ? ", in base64" : ""));
    }

    private static boolean holds(String signatures, String separator, String expected) {
        return Stream.of(signatures.split(separator, -1)).anyMatch(given -> Ids.isSameSecret(given.strip(), expected));
    }

    private static boolean isRecent(String seconds, Instant now) {
        return seconds.matches("\\d{1,12}") && Math.abs(now.getEpochSecond() - Long.parseLong(seconds)) <= TOLERANCE_S;
    }
}
