package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Ids;
import garage.core.Secret;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Lets untrusted commands download with a credential that they cannot read. A command gets a placeholder, which the
 * egress proxy replaces in the credential headers of GET and HEAD requests only. Thread-safe.
 */
public final class SecretInjector {
    private static final String BASIC_PREFIX = "Basic ";
    /** Servers echo some other headers, such as Origin, in their responses. */
    private static final List<String> CREDENTIAL_HEADER_WORDS = List.of("auth", "token", "key");

    private final Map<String, Secret> secretsByPlaceholder = new ConcurrentHashMap<>();
    private @Nullable TlsInterceptor interceptor;

    /** Returns the text to give to commands in place of {@code secret}. */
    public String createPlaceholder(Secret secret) {
        String placeholder = "garage" + HexFormat.of().formatHex(Ids.randomBytes(16));
        secretsByPlaceholder.put(placeholder, secret);
        return placeholder;
    }

    /** While there are secrets, TLS connections are terminated by this, so commands must trust its authority. */
    public synchronized TlsInterceptor getInterceptor() {
        if (interceptor == null) {
            interceptor = new TlsInterceptor();
        }
        return interceptor;
    }

    public boolean hasSecrets() {
        return !secretsByPlaceholder.isEmpty();
    }

    /** Returns the value to send upstream for one header of a request. */
    String injectSecrets(String method, String headerName, String value) {
        if (!hasSecrets()
                || !(method.equals("GET") || method.equals("HEAD"))
                || CREDENTIAL_HEADER_WORDS.stream().noneMatch(headerName.toLowerCase(Locale.ROOT)::contains)) {
            return value;
        }
        if (value.regionMatches(true, 0, BASIC_PREFIX, 0, BASIC_PREFIX.length())) {
            try {
                String credentials =
                        new String(Base64.getDecoder().decode(value.substring(BASIC_PREFIX.length())), UTF_8);
                String injected = replacePlaceholders(credentials);
                if (!injected.equals(credentials)) {
                    return BASIC_PREFIX + Base64.getEncoder().encodeToString(injected.getBytes(UTF_8));
                }
            } catch (IllegalArgumentException _) {
                // The value is not Base64, so it can hold a placeholder only as plain text.
            }
        }
        return replacePlaceholders(value);
    }

    private String replacePlaceholders(String text) {
        String result = text;
        for (var entry : secretsByPlaceholder.entrySet()) {
            result = result.replace(entry.getKey(), entry.getValue().reveal());
        }
        return result;
    }
}
