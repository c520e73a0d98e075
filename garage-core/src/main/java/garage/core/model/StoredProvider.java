package garage.core.model;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Secret;
import garage.core.store.SecretParts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one namespace says of a provider. Whatever it leaves out is inherited.
 *
 * @param trusted whether an admin gave the URL. If not, the key was given for that very URL, and by no admin.
 * @param headers null to inherit them
 * @param untrustedHeaders whether a caller without {@code admin} gave the headers. A gateway may route by a header, so they
 *     are restricted like such a caller's URL. Null in records of earlier versions.
 */
record StoredProvider(
        String id,
        @Nullable String basedOn,
        @Nullable Adapter adapter,
        @Nullable String baseUrl,
        boolean trusted,
        @Nullable Secret apiKey,
        @Nullable Map<String, Secret> headers,
        @Nullable Boolean untrustedHeaders,
        @Nullable Integer contextLimit) {
    private static final Secret LOST = Secret.of(SecretParts.LOST);
    private static final Secret NO_KEY = Secret.of("");

    static StoredProvider empty(String id) {
        return new StoredProvider(id, null, null, null, false, null, null, null, null);
    }

    /** This one with the change laid over it. */
    StoredProvider with(Providers.Change change, boolean byAdmin) {
        boolean moved = (change.baseURL() != null && !change.baseURL().equals(baseUrl))
                || (change.basedOn() != null && !change.basedOn().equals(basedOn));
        boolean isUrlTrusted = byAdmin ? trusted || change.baseURL() != null : trusted && !moved;
        String url = either(change.baseURL(), baseUrl);
        boolean setsHeaders = change.headers() != null && !change.headers().isEmpty();
        if (byAdmin && (change.apiKey() != null || setsHeaders) && url != null && !isUrlTrusted) {
            throw GarageException.invalid(
                    "The URL of " + id + " was not given by an admin. Send `baseURL` with the key or headers");
        }
        if (byAdmin && change.apiKey() != null && change.headers() == null && hasUntrustedHeaders()) {
            throw GarageException.invalid(
                    "The headers of " + id + " were not given by an admin. Send `headers` with the key");
        }
        // Otherwise a caller that may redirect a provider could read its secrets at the new address.
        boolean dropsSecrets = !byAdmin && (moved || setsHeaders);
        var newHeaders = setsHeaders ? change.headers() : change.headers() != null || dropsSecrets ? null : headers;
        return new StoredProvider(
                id,
                either(change.basedOn(), basedOn),
                either(change.adapter(), adapter),
                url,
                isUrlTrusted,
                either(change.apiKey(), dropsSecrets ? null : apiKey),
                newHeaders,
                setsHeaders ? !byAdmin : newHeaders != null && hasUntrustedHeaders(),
                either(change.contextLimit(), contextLimit));
    }

    /** Null if neither has a URL. */
    @Nullable
    Connection over(@Nullable Connection beneath) {
        var merged = laidOver(beneath);
        boolean hasLostSecret = hasLostKey() || (headers != null && headers.containsValue(LOST));
        // Its calls must not go out on an inherited key, nor on none.
        return merged != null && hasLostSecret ? merged.withoutSecrets(false) : merged;
    }

    boolean hasLostKey() {
        return LOST.equals(apiKey);
    }

    private boolean hasUntrustedHeaders() {
        return Boolean.TRUE.equals(untrustedHeaders);
    }

    private @Nullable Connection laidOver(@Nullable Connection beneath) {
        if (beneath == null) {
            return baseUrl == null
                    ? null
                    : new Connection(
                            id,
                            Provider.known(basedOn),
                            adapter,
                            baseUrl,
                            trusted && !hasUntrustedHeaders(),
                            requireNonNullElse(apiKey, NO_KEY),
                            requireNonNullElse(headers, Map.of()),
                            true,
                            contextLimit);
        }
        boolean hasOwnUrl = baseUrl != null;
        boolean inheritsSecrets = (!hasOwnUrl || trusted) && !hasUntrustedHeaders();
        String url = requireNonNullElse(baseUrl, beneath.baseUrl());
        var inherited = apiKey == null ? beneath : beneath.withKey(apiKey);
        return new Connection(
                id,
                beneath.vendor(),
                either(adapter, beneath.adapter()),
                url,
                inheritsSecrets && (hasOwnUrl || beneath.trusted()),
                requireNonNullElse(apiKey, inheritsSecrets ? beneath.apiKey() : NO_KEY),
                requireNonNullElse(
                        headers,
                        inheritsSecrets && url.equals(beneath.baseUrl()) && (!hasOwnUrl || beneath.trusted())
                                ? inherited.headers()
                                : Map.of()),
                hasOwnUrl || beneath.keyless(),
                either(contextLimit, beneath.contextLimit()));
    }

    @Override
    public String toString() {
        return id;
    }

    private static <T> @Nullable T either(@Nullable T first, @Nullable T otherwise) {
        return first != null ? first : otherwise;
    }
}
