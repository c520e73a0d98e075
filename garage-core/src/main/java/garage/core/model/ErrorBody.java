package garage.core.model;

import garage.core.Json;
import garage.core.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;

/**
 * The diagnostic fields of a provider's error. Fields that repeat the request or the model's output are left out, so that
 * their text cannot affect the classification.
 *
 * @param message for display; null if the body is blank
 * @param codes the values of every field in {@link #CODE_FIELDS}
 * @param diagnostics the codes and all messages, one per line
 * @param hasFailedGeneration whether the provider attached output that it could not parse
 */
record ErrorBody(
        @Nullable String message,
        List<String> codes,
        String diagnostics,
        @Nullable Duration retryDelay,
        boolean hasFailedGeneration) {
    static final int MAX_BYTES = 16 * 1024;

    private static final Set<String> CODE_FIELDS = Set.of("code", "type", "status", "error_type");
    /** OpenRouter passes the upstream provider's error in {@code raw}; Google names the limit in {@code quotaId}. */
    private static final Set<String> MESSAGE_FIELDS = Set.of("message", "msg", "detail", "error", "raw", "quotaId");

    /** Reads tokens and not a tree, since {@code body} may be truncated at {@link #MAX_BYTES}. */
    static ErrorBody parse(String fullBody) {
        String body = Text.head(fullBody, MAX_BYTES).strip();
        var codes = new ArrayList<String>();
        var messages = new ArrayList<String>();
        String message = null;
        Duration retryDelay = null;
        boolean hasFailedGeneration = false;
        try (var parser = Json.MAPPER.createParser(body)) {
            for (var token = parser.nextToken(); token != null; token = parser.nextToken()) {
                String field = parser.currentName();
                if (field == null || token == JsonToken.PROPERTY_NAME) {
                    continue;
                }
                if (field.equals("failed_generation") || field.equals("input")) {
                    hasFailedGeneration |= field.equals("failed_generation") && token != JsonToken.VALUE_NULL;
                    parser.skipChildren();
                } else if (token == JsonToken.VALUE_STRING || token == JsonToken.VALUE_NUMBER_INT) {
                    String value = parser.getString();
                    if (CODE_FIELDS.contains(field)) {
                        codes.add(value);
                    } else if (MESSAGE_FIELDS.contains(field)) {
                        messages.add(value);
                        message = message == null && field.equals("message") ? value : message;
                    } else if (field.equals("retryDelay")) {
                        retryDelay = RetryDelays.parseDuration(value);
                    }
                }
            }
        } catch (JacksonException e) {
            // A truncated body keeps the fields read so far; a gateway's error page has none.
        }
        String diagnostics = codes.isEmpty() && messages.isEmpty() && !hasFailedGeneration
                ? body
                : String.join("\n", codes) + "\n" + String.join("\n", messages);
        return new ErrorBody(
                message != null || body.isEmpty() ? message : body,
                List.copyOf(codes),
                diagnostics,
                retryDelay != null ? retryDelay : RetryDelays.parseMessage(diagnostics),
                hasFailedGeneration);
    }

    boolean hasCode(String regex) {
        return codes.stream().anyMatch(code -> code.length() <= 100 && code.matches(regex));
    }
}
