package garage.core.session;

import garage.core.model.Message;

/** A reply to a question outside the conversation, such as a summary, was truncated or refused and must not be used. */
public final class IncompleteReplyException extends RuntimeException {
    private final Message.Stop stopReason;

    IncompleteReplyException(Message.Stop stopReason) {
        super("The model's reply ended with stop reason " + stopReason, null, false, false);
        this.stopReason = stopReason;
    }

    public boolean isTruncated() {
        return stopReason == Message.Stop.OUT_OF_TOKENS;
    }
}
