package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.UPSTREAM_ERROR;
import static garage.core.ErrorCode.UPSTREAM_UNREACHABLE;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.net.Http;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * The models that a provider says it has.
 *
 * @param modalities what each takes as input, where the provider tells
 */
@JsonInclude(NON_NULL)
public record ModelList(List<String> models, @Nullable Map<String, List<String>> modalities) {
    private static final Duration LIMIT = Duration.ofSeconds(8);
    private static final int MAX_BYTES = 4 << 20;
    private static final int MAX_MODELS = 5000;

    static ModelList fetch(Connection connection, Http http) {
        var format = connection.format(null, "");
        var url = connection.url(format, format == Model.Format.MESSAGES ? "/models?limit=1000" : "/models");
        Http.Fetched fetched;
        try {
            fetched = connection
                    .through(http)
                    .fetch("GET", url, connection.buildHeaders(format), List.of(), MAX_BYTES, LIMIT);
        } catch (IOException e) {
            throw new GarageException(
                    UPSTREAM_UNREACHABLE,
                    connection.id()
                            + (e instanceof SocketTimeoutException
                                    ? " did not answer within 8 s"
                                    : " could not be reached"));
        }
        if (!fetched.succeeded()) {
            throw new GarageException(UPSTREAM_ERROR, connection.id() + " answered " + fetched.status());
        }
        try {
            var json = Json.MAPPER.readTree(fetched.body());
            var entries = json.isArray() ? json : json.path(json.has("data") ? "data" : "models");
            if (entries.isArray()) {
                return of(entries);
            }
        } catch (JacksonException e) {
            // Refused below.
        }
        throw new GarageException(
                UPSTREAM_ERROR, connection.id() + " did not answer with a list of models of at most 4 MiB");
    }

    private static ModelList of(JsonNode entries) {
        var found = new LinkedHashMap<String, List<String>>();
        entries.valueStream().limit(MAX_MODELS).forEach(entry -> {
            String id = (entry.isString() ? entry : entry.path(entry.has("id") ? "id" : "name")).asString("");
            var inputs = entry.has("input_modalities")
                    ? entry.path("input_modalities")
                    : entry.at("/architecture/input_modalities");
            if (!id.isBlank()) {
                found.put(
                        id,
                        inputs.valueStream()
                                .filter(JsonNode::isString)
                                .map(JsonNode::asString)
                                .toList());
            }
        });
        var ids = List.copyOf(found.keySet());
        found.values().removeIf(List::isEmpty);
        return new ModelList(ids, found.isEmpty() ? null : found);
    }
}
