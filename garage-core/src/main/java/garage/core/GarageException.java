package garage.core;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A refusal whose message is written for whoever asked: an API client, an operator or the model. */
public final class GarageException extends RuntimeException {
    private final ErrorCode code;
    private final @Nullable Duration retryAfter;

    public GarageException(ErrorCode code, String message) {
        this(code, message, null);
    }

    public GarageException(ErrorCode code, String message, @Nullable Duration retryAfter) {
        super(message, null, true, false);
        this.code = code;
        this.retryAfter = retryAfter;
    }

    public static GarageException invalid(String message) {
        return new GarageException(BAD_REQUEST, message);
    }

    /** Refuses as {@link #invalid} unless it holds. */
    public static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw invalid(otherwise);
        }
    }

    public ErrorCode code() {
        return code;
    }

    public @Nullable Duration retryAfter() {
        return retryAfter;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
