package garage.tasks;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.permission.Answer;
import garage.core.session.SessionEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An open slot as a task's caller sees it. A permission request is one more thing to confirm. */
@JsonInclude(NON_NULL)
public record TaskQuestion(
        String id,
        Kind kind,
        String prompt,
        @Nullable List<Option> options,
        @Nullable String placeholder,
        @Nullable String initial) {
    public enum Kind {
        CHOICE,
        TEXT,
        CONFIRM,
        INFO
    }

    @JsonInclude(NON_NULL)
    public record Option(
            String label, @Nullable String value, @Nullable String description) {
        public Option {
            value = requireNonNullElse(value, label);
        }
    }

    private record Input(
            @Nullable String question,
            @Nullable String message,
            @Nullable List<Option> options,
            @Nullable String placeholder,
            @Nullable String initial,
            @Nullable String toolName,
            @Nullable JsonNode toolInput) {}

    public static TaskQuestion of(SessionEvent.SlotOpened slot) {
        var input = JsonInput.bind(slot.question().input(), Input.class);
        var kind = switch (slot.question().renderer()) {
            case PERMISSION_REQUEST, CONFIRM -> Kind.CONFIRM;
            case SELECT_ONE -> Kind.CHOICE;
            case TEXT_INPUT, SECRET -> Kind.TEXT;
            case INFO -> Kind.INFO;
        };
        String prompt = input.toolName() != null
                ? "Allow " + input.toolName() + " with " + input.toolInput() + "?"
                : requireNonNullElse(input.question(), requireNonNullElse(input.message(), ""));
        return new TaskQuestion(slot.slotId(), kind, prompt, input.options(), input.placeholder(), input.initial());
    }

    /** @param given a string, a boolean or null */
    Answer answer(JsonNode given) {
        return kind == Kind.CONFIRM
                ? Answer.of(given.asString("").strip().matches("(?i)true|yes"))
                : Answer.of(given.isNull() ? Json.tree("") : given);
    }
}
