package garage.core.tool;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The tools that put something to a person. A question is not a permission, so no mode answers one for them. */
@JsonInclude(NON_NULL)
sealed interface Ask extends Tool {
    @Override
    default boolean canResume() {
        return true;
    }

    default JsonNode put(Workbench bench, Question.Renderer renderer) throws InterruptedException {
        return bench.ask(new Question(renderer, Json.tree(this)));
    }

    @About("Ask the user a yes-or-no question, and wait for the answer.")
    record Confirm(
            String message,
            @Nullable String yesLabel,
            @Nullable String noLabel,

            @About("Set if a yes cannot be undone") @Nullable
            Boolean danger)
            implements Ask {
        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            return ToolOutput.of(put(bench, Question.Renderer.CONFIRM).asBoolean() ? "yes" : "no");
        }
    }

    @About("Have the user choose among 2 to 12 options, and wait. They may answer in their own words instead.")
    record Choice(String question, List<Option> options) implements Ask {
        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            return options.size() < 2 || options.size() > 12
                    ? ToolOutput.error("`options` must have 2 to 12 items")
                    : ToolOutput.of(put(bench, Question.Renderer.SELECT_ONE).asString());
        }
    }

    @JsonInclude(NON_NULL)
    record Option(
            String label, @Nullable String value, @Nullable String description) {}

    @About("Ask the user an open question, and wait for the answer.")
    record FreeText(
            String question,
            @Nullable String placeholder,
            @Nullable String initial) implements Ask {
        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            String answer = put(bench, Question.Renderer.TEXT_INPUT).asString();
            return ToolOutput.of(answer.isEmpty() ? "(empty answer)" : answer);
        }
    }

    @About("Show the user a notice that they must see before you go on, and wait until they have.")
    record Info(
            String message,
            @Nullable String title,
            @Nullable Severity severity) implements Ask {
        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            if (bench.mode() == PermissionMode.BYPASS) {
                return ToolOutput.of("Not shown, since nobody is watching. Say it in your answer.");
            }
            put(bench, Question.Renderer.INFO);
            return ToolOutput.of("The user has seen it.");
        }
    }

    enum Severity {
        INFO,
        SUCCESS,
        WARNING,
        ERROR
    }
}
