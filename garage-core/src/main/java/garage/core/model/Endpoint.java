package garage.core.model;

import garage.core.GarageException;
import garage.core.net.Http;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One model at one address, with the key to call it.
 *
 * @param provider whose deviations from the format apply
 * @param maxOutputTokens the lower of the server's setting and the model's own maximum
 * @param contextLimitQuery fetches the current context limit; null unless the provider truncates requests silently
 */
record Endpoint(
        Provider provider,
        Model.Format format,
        ModelInfo model,
        Reasoning reasoning,
        int maxOutputTokens,
        Connection connection,
        Http http,
        @Nullable IntSupplier contextLimitQuery) {
    WireFormat wire() {
        return WireFormat.of(format);
    }

    Endpoint withLeastReasoning() {
        var least = ReasoningOptions.least(provider, model.name(), reasoning);
        return new Endpoint(provider, format, model, least, maxOutputTokens, connection, http, contextLimitQuery);
    }

    Endpoint withFormat(Model.Format newFormat) {
        return new Endpoint(
                provider, newFormat, model, reasoning, maxOutputTokens, connection, http, contextLimitQuery);
    }

    /** Never raises the limit. */
    Endpoint withOutputLimit(int tokens) {
        int limit = Math.clamp(tokens, 1, maxOutputTokens);
        return new Endpoint(provider, format, model, reasoning, limit, connection, http, contextLimitQuery);
    }

    /** Blocks on the provider if there is a {@code contextLimitQuery}. */
    Endpoint refreshContextLimit() {
        if (contextLimitQuery == null) {
            return this;
        }
        var current = new ModelInfo(model.provider(), model.name(), contextLimitQuery.getAsInt(), model.basedOn());
        return new Endpoint(provider, format, current, reasoning, maxOutputTokens, connection, http, contextLimitQuery);
    }

    Http.Response post(Map<String, String> relayedHeaders, List<byte[]> body, Duration idleTimeout) throws IOException {
        var headers = connection.buildHeaders(format);
        relayedHeaders.forEach((name, value) ->
                headers.merge(name, value, (own, relayed) -> name.endsWith("-beta") ? own + "," + relayed : own));
        try {
            return http.send("POST", connection.url(format, wire().path()), headers, body, idleTimeout);
        } catch (GarageException refusal) {
            throw new ModelException(new Failure(
                    Failure.Kind.CONFIG,
                    "The provider's address is not allowed",
                    refusal.getMessage(),
                    "Give the provider another `baseURL`.",
                    null));
        }
    }

    @Override
    public String toString() {
        return model.label();
    }
}
