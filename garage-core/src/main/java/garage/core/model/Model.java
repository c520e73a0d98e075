package garage.core.model;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A model ready to be asked. It retries transient failures, and returns only complete replies. */
public final class Model {
    /** The context limit is a guess until the provider objects, so the room for output is never cut below this. */
    private static final int MIN_OUTPUT_TOKENS = 8192;

    public enum Format {
        CHAT,
        MESSAGES,
        RESPONSES
    }

    public interface Listener {
        /** The model is at work, though perhaps on nothing that can be shown. */
        void heard();

        void text(String delta);

        /** The text so far is void. */
        void retrying(int attempt, Duration wait, Failure cause);

        /** The provider rejected a part of the request, which is sent again at once with that part changed. */
        default void onRequestCorrected(int attempt, Failure cause) {
            retrying(attempt, Duration.ZERO, cause);
        }

        /** The text so far is void, and another model takes this call over. */
        default void fellBack(ModelInfo from, ModelInfo to, Failure cause) {}
    }

    /** Where a relayed reply goes. */
    public interface Sink {
        /** Called at most once. The relay closes the stream. */
        OutputStream open(int status, String contentType) throws IOException;
    }

    private final List<Endpoint> chain;
    private final Duration idleTimeout;
    private final @Nullable String engine;

    /** @param chain the model itself, then its fallbacks */
    Model(List<Endpoint> chain, Duration idleTimeout, @Nullable String engine) {
        this.chain = chain;
        this.idleTimeout = idleTimeout;
        this.engine = engine;
    }

    public ModelInfo info() {
        return chain.getFirst().model();
    }

    public Format format() {
        return chain.getFirst().format();
    }

    /** The coding CLI that is to run the turns, or null for Garage's own agent. */
    public @Nullable String engine() {
        return engine;
    }

    /** For a title or a summary. What a model cannot help thinking counts against the limit too. */
    public Model briefly(int maxOutputTokens) {
        return new Model(
                chain.stream()
                        .map(endpoint -> endpoint.withLeastReasoning().withOutputLimit(maxOutputTokens))
                        .toList(),
                idleTimeout,
                engine);
    }

    /** @throws ModelException once trying again is of no use, and no fallback is left */
    public Message.Reply reply(Briefing briefing, Conversation conversation, Listener listener, Meter meter)
            throws InterruptedException {
        return new ModelCall(briefing, conversation, listener, meter, idleTimeout).execute(chain);
    }

    /**
     * Passes one request from a sandbox to this model, and its reply back. It is neither retried nor given to a fallback.
     *
     * @param header the request's, by name in lower case
     * @throws ModelException if the meter refuses, in which case the sink has not been opened
     * @throws IOException if either side hangs up during the reply
     */
    public void relay(String path, Function<String, @Nullable String> header, byte[] body, Meter meter, Sink sink)
            throws IOException, InterruptedException {
        var endpoint = chain.getFirst();
        new Relay(endpoint, computeOutputLimit(endpoint, 0), idleTimeout, sink).pass(path, header, body, meter);
    }

    static int computeOutputLimit(Endpoint endpoint, long inputTokens) {
        int context = endpoint.model().contextLimit();
        return (int) Math.min(
                Math.min(endpoint.maxOutputTokens(), context / 2), Math.max(MIN_OUTPUT_TOKENS, context - inputTokens));
    }
}
