package garage.core.model;

import garage.core.Redactor;
import garage.core.Text;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A model could not be reached, or gave no usable reply. */
public final class ModelException extends RuntimeException {
    static final String MALFORMED_CALL_HINT =
            "The model generates malformed tool calls. Send the message again, or try another model.";

    /** The action after which the call may succeed. */
    sealed interface Recovery {
        record None() implements Recovery {}

        /** The provider is overloaded, rate-limited or unreachable. */
        record Retry() implements Recovery {}

        /** The provider could not parse the model's output. */
        record Regenerate() implements Recovery {}

        record Compact() implements Recovery {}

        /** The provider no longer accepts reasoning that it signed, as after a change of prompt or account. */
        record DropSignatures() implements Recovery {}

        record DropImages() implements Recovery {}

        record UseResponses() implements Recovery {}

        record LimitOutput(int maxOutputTokens) implements Recovery {}
    }

    private final transient Failure failure;
    private final transient Recovery recovery;
    private final @Nullable Duration retryAfter;

    public ModelException(Failure failure) {
        this(failure, new Recovery.None(), null);
    }

    ModelException(Failure failure, Recovery recovery, @Nullable Duration retryAfter) {
        super(failure.sentence(), null, false, false);
        this.failure = failure;
        this.recovery = recovery;
        this.retryAfter = retryAfter;
    }

    static ModelException broken(Failure.Kind kind, String message, @Nullable String detail) {
        return new ModelException(
                new Failure(
                        kind,
                        message,
                        detail,
                        "Check the provider's address and status, then send the message again.",
                        null),
                new Recovery.Retry(),
                null);
    }

    static ModelException unreachable(IOException cause) {
        String what = cause instanceof SocketTimeoutException
                ? "The model provider did not answer in time"
                : "The connection to the model provider failed";
        return broken(Failure.Kind.NETWORK, what, cause.getMessage());
    }

    static ModelException ofMalformedCall(String finishReason) {
        return new ModelException(
                new Failure(
                        Failure.Kind.UPSTREAM,
                        "The provider discarded the model's tool call",
                        finishReason,
                        MALFORMED_CALL_HINT,
                        null),
                new Recovery.Regenerate(),
                null);
    }

    public Failure failure() {
        return failure;
    }

    /** Whether the conversation does not fit the model's context. */
    public boolean isOverflow() {
        return recovery instanceof Recovery.Compact;
    }

    Recovery recovery() {
        return recovery;
    }

    boolean isRetryable() {
        return recovery instanceof Recovery.Retry || recovery instanceof Recovery.Regenerate;
    }

    /** Whether another model might serve the same request. */
    boolean allowsFallback() {
        return isRetryable() || failure.kind() == Failure.Kind.QUOTA || failure.kind() == Failure.Kind.RATE_LIMIT;
    }

    @Nullable
    Duration retryAfter() {
        return retryAfter;
    }

    /** Returns a copy for display: shortened, and without the secrets that some providers quote. */
    ModelException redact(Redactor redactor) {
        String detail = failure.detail();
        if (detail == null) {
            return this;
        }
        detail = Text.head(Text.wellFormed(redactor.scrub(detail)), 500);
        return new ModelException(
                new Failure(failure.kind(), failure.message(), detail, failure.hint(), failure.retryAfterSec()),
                recovery,
                retryAfter);
    }
}
