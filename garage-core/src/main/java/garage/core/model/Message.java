package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One step of a conversation, in no provider's format. */
public sealed interface Message {
    record User(String text, List<Image> images) implements Message {
        public long size() {
            return text.length()
                    + images.stream().mapToLong(image -> image.data().length()).sum();
        }
    }

    /**
     * @param verbatim the whole message in its provider's format, kept when it holds signed or opaque parts that the
     *     same model must get back unchanged
     * @param usage null if the provider never said
     */
    @JsonInclude(NON_NULL)
    record Reply(
            ModelInfo model,
            String text,
            @Nullable String reasoning,
            List<ToolCall> calls,
            Stop stop,
            @Nullable JsonNode verbatim,
            @Nullable Usage usage)
            implements Message {
        /** Providers refuse an empty message. */
        static final String NOTHING = "(no reply)";

        public boolean isEmpty() {
            return text.isBlank() && calls.isEmpty();
        }

        /** Fit to follow a prompt other than the one that it answered, which would void its signatures. */
        public Reply unsigned() {
            return new Reply(model, text, reasoning, calls, stop, null, usage);
        }
    }

    /** The results of every call in the reply before. */
    record Results(List<Result> results) implements Message {}

    record Result(String callId, String output, boolean failed, List<Image> images) {}

    enum Stop {
        FINISHED,
        OUT_OF_TOKENS,
        REFUSED
    }
}
