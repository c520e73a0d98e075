package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** Why a turn failed: {@code message} is a headline, and {@code hint} says what to do. */
@JsonInclude(NON_NULL)
public record Failure(
        Kind kind,
        String message,
        @Nullable String detail,
        String hint,
        @Nullable Long retryAfterSec) {
    public enum Kind {
        CONFIG,
        MODALITY,
        AUTH,
        RATE_LIMIT,
        QUOTA,
        NETWORK,
        UPSTREAM,
        BUDGET,
        INTERNAL
    }

    public Failure(Kind kind, String message, String hint) {
        this(kind, message, null, hint, null);
    }

    /** All of it on one line, for replies with a single error field. */
    public String sentence() {
        return message + (detail == null ? "" : " (" + detail + ")") + ". " + hint;
    }
}
