package garage.tasks.crew;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;
import tools.jackson.databind.node.ObjectNode;

/** A request for a decision. What is left out has its default filled in, so that two spellings of one job are equal. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record JobFile(
        int schemaVersion,
        String jobId,
        String idempotencyKey,
        String goal,
        String doneWhen,
        List<String> seats,
        @Nullable OnAwaitingUser onAwaitingUser,
        @Nullable Isolation isolation,
        @Nullable Mode mode,
        @Nullable List<String> actionsAllowed,
        @Nullable List<String> actionsForbidden,
        @Nullable List<Source> sources,
        @Nullable SideEffect sideEffect,
        @Nullable Instant deadline,
        @Nullable QuietHours quietHours,
        @Nullable String repo,
        @Nullable String baseBranch,
        @Nullable String branchName,
        @Nullable String testCommand,
        @Nullable Boolean pr,
        @Nullable String implementer) {
    private static final List<String> ALWAYS_FORBIDDEN =
            List.of("message people", "publish", "spend", "delete", "force-push", "read/write secrets");

    public enum OnAwaitingUser {
        STOP
    }

    public enum Isolation {
        CLONE,
        ROOM
    }

    public enum Mode {
        RESEARCH,
        RECOMMEND,
        IMPLEMENT
    }

    public enum SideEffect {
        READ,
        MUTATE
    }

    @JsonInclude(NON_NULL)
    public record Source(String name, @Nullable String ref) {
        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static Source named(String name) {
            return new Source(name, null);
        }
    }

    public record QuietHours(String start, String end) {}

    public JobFile {
        if (schemaVersion != 1) {
            throw GarageException.invalid("`schema_version` must be 1");
        }
        if (!jobId.matches("[^/\\\\\\p{Cntrl}]{1,200}") || jobId.matches("\\.\\.?") || !jobId.equals(jobId.strip())) {
            throw GarageException.invalid(
                    "`job_id` must have 1 to 200 characters, no slash and no space around it, and not be . or ..");
        }
        onAwaitingUser = OnAwaitingUser.STOP;
        isolation = requireNonNullElse(isolation, Isolation.CLONE);
        mode = requireNonNullElse(mode, Mode.RECOMMEND);
        sideEffect = requireNonNullElse(sideEffect, SideEffect.READ);
        sources = Json.orNone(sources);
        actionsAllowed = Json.orNone(actionsAllowed);
        actionsForbidden = Stream.concat(ALWAYS_FORBIDDEN.stream(), Json.orNone(actionsForbidden).stream())
                .distinct()
                .toList();
        for (String action : actionsAllowed) {
            if (actionsForbidden.stream().anyMatch(action.strip()::equalsIgnoreCase)) {
                throw GarageException.invalid("`actions_allowed` has " + action + ", which is forbidden");
            }
        }
    }

    /** A {@code packet} is a job's output, so one that was saved with it can be sent again. */
    public static JobFile of(byte[] file) {
        var fields = (ObjectNode) JsonInput.object(file);
        fields.remove(List.of("packet", "task_id"));
        fields.properties().forEach(field -> requireNoBlank(field.getKey(), field.getValue()));
        if (fields.hasNonNull("deadline")) {
            fields.put(
                    "deadline",
                    JsonInput.moment("deadline", fields.get("deadline")).toString());
        }
        return JsonInput.bindExactly(fields, JobFile.class);
    }

    String prompt() {
        var text = new StringBuilder("Goal: " + goal + "\nDone when: " + doneWhen + "\n");
        Json.orNone(sources)
                .forEach(source -> text.append(
                        "Source: " + source.name() + (source.ref() == null ? "" : " (" + source.ref() + ")") + "\n"));
        BiConsumer<String, @Nullable String> line =
                (label, value) -> text.append(value == null || value.isEmpty() ? "" : label + ": " + value + "\n");
        line.accept("Repository", repo);
        line.accept("Base branch", baseBranch);
        line.accept("Branch", branchName);
        line.accept("Test command", testCommand);
        line.accept("You may recommend", String.join(", ", Json.orNone(actionsAllowed)));
        line.accept("Never", String.join(", ", Json.orNone(actionsForbidden)));
        return text + "Decide only: you have no network and can change nothing. End with your "
                + (mode == Mode.RESEARCH ? "findings." : "recommendation.");
    }

    private static void requireNoBlank(String field, JsonNode value) {
        if (value.isString() && value.asString().isBlank()) {
            throw GarageException.invalid("`" + field + "` must hold no blank text");
        }
        value.forEach(part -> requireNoBlank(field, part));
    }
}
