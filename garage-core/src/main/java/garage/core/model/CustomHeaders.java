package garage.core.model;

import garage.core.GarageException;
import garage.core.Secret;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Validates the extra request headers of a provider. Names are normalized to lower case. */
final class CustomHeaders {
    private static final int MAX_COUNT = 32;
    private static final int MAX_VALUE_LENGTH = 8192;
    /** These control the transport, or the encoding of the request or reply. */
    private static final Set<String> RESERVED_NAMES = Set.of(
            "host",
            "connection",
            "content-length",
            "content-type",
            "content-encoding",
            "transfer-encoding",
            "accept-encoding",
            "expect",
            "upgrade");
    /** These select the account that is billed, so they are valid only together with its key. */
    private static final Set<String> ACCOUNT_NAMES = Set.of(
            "authorization", "x-api-key", "api-key", "anthropic-workspace-id", "openai-organization", "openai-project");

    private CustomHeaders() {}

    /** Parses one {@code Name: value} per line, the format of the Anthropic and OpenAI SDKs. */
    static Map<String, Secret> parse(String text, String variable) {
        var headers = new TreeMap<String, Secret>();
        text.replace("\ufeff", "").lines().filter(line -> !line.isBlank()).forEach(line -> {
            String[] parts = line.split(":", 2);
            if (parts.length < 2) {
                throw GarageException.invalid(variable + " must have one `Name: value` per line");
            }
            headers.put(parts[0].strip(), Secret.of(parts[1]));
        });
        return validate(headers, variable);
    }

    static Map<String, Secret> validate(Map<String, Secret> headers, String field) {
        if (headers.size() > MAX_COUNT) {
            throw GarageException.invalid(field + " may have at most " + MAX_COUNT + " headers");
        }
        var normalized = new TreeMap<String, Secret>();
        headers.forEach((givenName, givenValue) -> {
            String name = givenName.toLowerCase(Locale.ROOT);
            if (!name.matches("[\\w-]{1,100}")) {
                throw GarageException.invalid(
                        field + " has a header name that is not 1 to 100 letters, digits, dashes or underscores");
            }
            if (RESERVED_NAMES.contains(name)) {
                throw GarageException.invalid(field + " cannot set the header " + name);
            }
            String value = givenValue.reveal().strip();
            if (givenValue.isMask() || value.length() > MAX_VALUE_LENGTH || !value.matches("[ -~]+")) {
                throw GarageException.invalid(field + " must give " + name + " an unmasked value of 1 to "
                        + MAX_VALUE_LENGTH + " printable ASCII characters");
            }
            if (normalized.put(name, Secret.of(value)) != null) {
                throw GarageException.invalid(field + " has the header " + name + " twice");
            }
        });
        return Collections.unmodifiableMap(normalized);
    }

    static Map<String, Secret> removeAccountHeaders(Map<String, Secret> headers) {
        var remaining = new TreeMap<>(headers);
        remaining.keySet().removeAll(ACCOUNT_NAMES);
        return Collections.unmodifiableMap(remaining);
    }
}
