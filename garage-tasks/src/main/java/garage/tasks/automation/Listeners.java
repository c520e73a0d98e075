package garage.tasks.automation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Secret;
import garage.core.Text;
import garage.core.store.Vault;
import garage.tasks.webhook.StandardWebhooks;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A namespace's inbound webhooks: one for each platform, with the secret that it signs with. Thread-safe. */
public record Listeners(String namespace, Vault vault, Automations automations, Clock clock) {
    /** @param value null once it has been removed */
    record StoredSecret(@Nullable Secret value) {}

    /** @param id names the namespace too, since a sender has no key */
    public record Listener(
            String id,
            Platform platform,
            @JsonProperty("isConnected") boolean connected,
            long neededByCount) {}

    /** @param challenge Slack's, when it checks the URL */
    @JsonInclude(NON_NULL)
    public record Heard(int fired, @Nullable String challenge) {}

    public List<Listener> list() {
        var enabled =
                automations.list(null).stream().filter(Automation::enabled).toList();
        return Stream.of(Platform.values())
                .map(platform -> new Listener(
                        id(platform),
                        platform,
                        secret(platform).isPresent(),
                        enabled.stream()
                                .filter(automation ->
                                        automation.trigger().events().anyMatch(event -> event.platform() == platform))
                                .count()))
                .toList();
    }

    public String id(Platform platform) {
        return namespace + "." + platform.id();
    }

    /** Returns the secret, which is made up if none is given. */
    public String connect(Platform platform, @Nullable Secret given) {
        String secret = given != null
                ? Text.required("secret", given.resolveMask("secret", null).reveal(), 1000)
                : StandardWebhooks.newSecret();
        platform.key(secret);
        vault.put(key(platform), new StoredSecret(Secret.of(secret)));
        return secret;
    }

    public void disconnect(Platform platform) {
        vault.put(key(platform), new StoredSecret(null));
    }

    /** A stranger cannot tell a listener that is not there from a wrong signature. */
    public static GarageException unsigned() {
        return new GarageException(
                UNAUTHORIZED, "The signature is missing, wrong or over five minutes old, or there is no such listener");
    }

    public Heard receive(Platform platform, Platform.Delivery delivery) {
        if (secret(platform)
                .filter(secret -> platform.signed(delivery, secret, clock.instant()))
                .isEmpty()) {
            throw unsigned();
        }
        if (delivery.body().startsWith("payload=")) {
            throw GarageException.invalid("The body is a form; set the webhook's content type to application/json");
        }
        var payload = (ObjectNode) JsonInput.object(delivery.body().getBytes(UTF_8));
        if (platform == Platform.SLACK && payload.path("type").asString("").equals("url_verification")) {
            return new Heard(0, payload.path("challenge").asString(""));
        }
        String event = platform.event(delivery);
        if (platform == Platform.GITHUB && event.equals("ping")) {
            return new Heard(0, null);
        }
        // A trigger's own `type` is taken, so the payload's goes by this name too.
        payload.putIfAbsent(
                "event",
                event.isEmpty()
                        ? payload.path("type").isString() ? payload.get("type") : Json.MAPPER.nullNode()
                        : Json.tree(event));
        return new Heard(automations.hear(platform, platform.identity(delivery), payload), null);
    }

    private Optional<String> secret(Platform platform) {
        return vault.get(key(platform)).map(StoredSecret::value).map(Secret::reveal);
    }

    private static Vault.Key<StoredSecret> key(Platform platform) {
        return new Vault.Key<>("listener." + platform.id(), StoredSecret.class);
    }
}
