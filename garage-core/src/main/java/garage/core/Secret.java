package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonCreator;
import java.security.MessageDigest;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;

/**
 * A token, key or password. It is read from a JSON string, and both {@link #toString} and JSON output give
 * {@link #MASK}. Only {@link #reveal} and {@link #revealJson} give the plaintext.
 */
@JsonSerialize(using = Secret.Serializer.class)
public final class Secret {
    /** Replaces a secret in output. In an update request, it stands for the stored value. */
    public static final String MASK = "***";

    private final String plaintext;

    private Secret(String plaintext) {
        this.plaintext = plaintext;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static Secret of(String plaintext) {
        return new Secret(plaintext);
    }

    public static @Nullable Secret ofNullable(@Nullable String plaintext) {
        return plaintext == null ? null : new Secret(plaintext);
    }

    /** Wraps each value, and keeps the iteration order. */
    public static Map<String, Secret> wrapValues(Map<String, String> plaintexts) {
        var secrets = new LinkedHashMap<String, Secret>();
        plaintexts.forEach((name, plaintext) -> secrets.put(name, of(plaintext)));
        return Collections.unmodifiableMap(secrets);
    }

    /** Returns a mutable map of the plaintexts, in the same iteration order. */
    public static Map<String, String> revealValues(Map<String, Secret> secrets) {
        var plaintexts = new LinkedHashMap<String, String>();
        secrets.forEach((name, secret) -> plaintexts.put(name, secret.plaintext));
        return plaintexts;
    }

    /** Serializes {@code value} with the plaintext of each secret in it, for encryption or for the secret's recipient. */
    public static JsonNode revealJson(Object value) {
        return Json.MAPPER.writer().withAttribute(Serializer.class, true).valueToTree(value);
    }

    public String reveal() {
        return plaintext;
    }

    public boolean isEmpty() {
        return plaintext.isEmpty();
    }

    /** Whether this is {@link #MASK}, which a client read from a reply and sent back. */
    public boolean isMask() {
        return plaintext.equals(MASK);
    }

    /**
     * Returns {@code stored} if this is {@link #MASK}, and otherwise this secret.
     *
     * @param field names the secret in the error for a mask without a stored value
     */
    public Secret resolveMask(String field, @Nullable Secret stored) {
        if (!isMask()) {
            return this;
        }
        if (stored == null) {
            throw GarageException.invalid("`" + field + "` is " + MASK + ", but there is no stored value to keep");
        }
        return stored;
    }

    /** Compares in constant time. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Secret secret
                && MessageDigest.isEqual(plaintext.getBytes(UTF_8), secret.plaintext.getBytes(UTF_8));
    }

    @Override
    public int hashCode() {
        return plaintext.hashCode();
    }

    @Override
    public String toString() {
        return MASK;
    }

    static final class Serializer extends ValueSerializer<Secret> {
        @Override
        public void serialize(Secret secret, JsonGenerator generator, SerializationContext context) {
            generator.writeString(context.getAttribute(Serializer.class) == null ? MASK : secret.plaintext);
        }
    }
}
