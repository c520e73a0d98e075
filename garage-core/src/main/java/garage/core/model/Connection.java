package garage.core.model;

import static java.util.Objects.requireNonNullElse;

import garage.core.Redactor;
import garage.core.Secret;
import garage.core.net.Http;
import garage.core.net.Network;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a provider is reached, once the environment and each namespace have had their say.
 *
 * @param vendor the known provider that it is, or is based on
 * @param trusted whether the operator or an admin gave the URL and the headers
 * @param apiKey empty where there is none
 * @param headers sent with every request, by name in lower case
 * @param keyless whether it may be called without a key
 */
record Connection(
        String id,
        @Nullable Provider vendor,
        @Nullable Adapter adapter,
        String baseUrl,
        boolean trusted,
        Secret apiKey,
        Map<String, Secret> headers,
        boolean keyless,
        @Nullable Integer contextLimit) {
    /** OpenAI refuses these models tools together with reasoning in Chat Completions. */
    private static final Pattern NEEDS_RESPONSES = Pattern.compile("gpt-(5\\.[4-9]|[6-9]).*");

    /** Includes the regional hosts. At any other URL, the format changes only if the provider's error asks for it. */
    private static final Pattern OPENAI_URL = Pattern.compile("(?i)https://([a-z-]+\\.)?api\\.openai\\.com(:443)?/v1");

    /** Shorter header values, such as {@code true}, would be masked in unrelated text. */
    private static final int MIN_REDACTED_LENGTH = 6;

    Connection withKey(Secret key) {
        return new Connection(
                id,
                vendor,
                adapter,
                baseUrl,
                trusted,
                key,
                CustomHeaders.removeAccountHeaders(headers),
                keyless,
                contextLimit);
    }

    Connection withoutSecrets(boolean isKeyless) {
        return new Connection(id, vendor, adapter, baseUrl, trusted, Secret.of(""), Map.of(), isKeyless, contextLimit);
    }

    /** Returns a mutable map. As in the vendors' SDKs, a custom header overrides the default of the same name. */
    Map<String, String> buildHeaders(Model.Format format) {
        var all = new HashMap<>(WireFormat.of(format).headers(apiKey.reveal()));
        all.putAll(Secret.revealValues(headers));
        return all;
    }

    Redactor createRedactor() {
        var redactor = new Redactor().add(apiKey.reveal());
        headers.values().stream()
                .map(Secret::reveal)
                .flatMap(value -> Stream.of(value, value.replaceFirst("(?i)^(bearer|basic) +", "")))
                .filter(value -> value.length() >= MIN_REDACTED_LENGTH)
                .forEach(redactor::add);
        return redactor;
    }

    /** @param chosen a profile's adapter, which outranks the provider's */
    Model.Format format(@Nullable Adapter chosen, String model) {
        var effective = chosen != null ? chosen : adapter;
        if (effective != null) {
            return effective == Adapter.OPENAI_RESPONSES ? Model.Format.RESPONSES : Model.Format.CHAT;
        }
        return OPENAI_URL.matcher(baseUrl).matches()
                        && NEEDS_RESPONSES.matcher(model).matches()
                ? Model.Format.RESPONSES
                : behaviour(null).format();
    }

    Provider behaviour(@Nullable Adapter chosen) {
        var effective = chosen != null ? chosen : adapter;
        return effective == Adapter.MIMO
                ? Provider.MIMO
                : requireNonNullElse(
                        vendor, effective == Adapter.OPENAI_COMPAT ? Provider.COMPATIBLE : Provider.OPENAI);
    }

    /** Anthropic's base, alone among them, is written without its version. */
    URI url(Model.Format format, String path) {
        boolean unversioned = format == Model.Format.MESSAGES || behaviour(null).format() == Model.Format.MESSAGES;
        return URI.create(baseUrl + (unversioned && !baseUrl.endsWith("/v1") ? "/v1" : "") + path);
    }

    Http through(Http http) {
        return trusted ? http : http.confinedTo(Network.PUBLIC);
    }

    boolean isUsable() {
        // One that needs no key is a service on the operator's machine, which no key unlocks.
        return keyless || (!apiKey.isEmpty() && !isLocalVendor());
    }

    boolean isLocalVendor() {
        return vendor != null && vendor.has(Provider.Trait.NEEDS_NO_KEY);
    }

    @Override
    public String toString() {
        return id;
    }
}
