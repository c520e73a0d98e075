package garage.tasks;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.templates.Contract;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What is stored of a task. All else is a projection over its session.
 *
 * @param contract the one that it was submitted under
 * @param spec its kind's own
 * @param callback sealed, since a URL may hold a secret
 * @param error why it never began
 */
@JsonInclude(NON_NULL)
public record TaskRecord(
        String id,
        String type,
        String title,
        long createdAt,
        Contract contract,
        @Nullable JsonNode spec,
        boolean deferred,
        @Nullable String callback,
        @Nullable String error) {
    public static final String CANCELLED = "The task was cancelled before it began";

    TaskRecord failed(String why) {
        return new TaskRecord(id, type, title, createdAt, contract, spec, deferred, callback, why);
    }

    TaskRecord with(JsonNode next) {
        return new TaskRecord(id, type, title, createdAt, contract, next, deferred, callback, error);
    }
}
