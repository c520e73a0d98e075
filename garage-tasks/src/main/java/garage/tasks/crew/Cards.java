package garage.tasks.crew;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.permission.Question;
import garage.core.tool.About;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.core.tool.Workbench;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Questions with buttons. They are ordinary slots with a few more fields, so that every client can show them. */
final class Cards {
    private Cards() {}

    enum Style {
        DEFAULT,
        PRIMARY,
        DANGER
    }

    @JsonInclude(NON_NULL)
    record Option(
            String label,
            @Nullable String value,
            @Nullable String description,
            @Nullable Style style) {
        Option {
            label = Text.required("label", label, 200);
            value = Text.required("value", requireNonNullElse(value, label), 1000);
        }

        @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
        static Option labelled(String label) {
            return new Option(label, null, null, null);
        }
    }

    @JsonInclude(NON_NULL)
    private record Shown(
            @Nullable String question,
            @Nullable String message,
            @Nullable List<Option> options,
            @Nullable String yesLabel,
            @Nullable String noLabel,
            @Nullable Boolean danger,
            @Nullable String helpText,
            @Nullable Boolean allowCustom,
            @Nullable Boolean dismissOnMoveOn) {}

    sealed interface Card extends Tool {
        @Override
        default boolean canResume() {
            return true;
        }
    }

    @About("Show the user a card with 1 to 6 options, and wait for their choice.")
    record Choice(
            String prompt,
            List<Option> options,
            @Nullable String helpText,

            @About("Lets them answer in their own words") @Nullable
            Boolean allowCustom,

            @About("Closes the card if they send a message instead") @Nullable
            Boolean dismissOnMoveOn)
            implements Card {
        Choice {
            prompt = Text.required("prompt", prompt, 4000);
            if (options.isEmpty() || options.size() > 6) {
                throw GarageException.invalid("`options` must have 1 to 6 items");
            }
        }

        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            var shown = new Shown(
                    prompt,
                    null,
                    options,
                    null,
                    null,
                    null,
                    help(helpText),
                    Boolean.TRUE.equals(allowCustom),
                    dismissOnMoveOn);
            return ToolOutput.of(bench.ask(new Question(Question.Renderer.SELECT_ONE, Json.tree(shown)))
                    .asString());
        }
    }

    @About("Show the user a yes-or-no card, and wait for the answer.")
    record Confirm(
            String prompt,
            @Nullable String yes,
            @Nullable String no,
            @Nullable String helpText,

            @About("Set if a yes cannot be undone") @Nullable
            Boolean danger,

            @Nullable Boolean dismissOnMoveOn)
            implements Card {
        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            var shown = new Shown(
                    null,
                    Text.required("prompt", prompt, 4000),
                    null,
                    Text.required("yes", requireNonNullElse(yes, "Yes"), 200),
                    Text.required("no", requireNonNullElse(no, "No"), 200),
                    danger,
                    help(helpText),
                    null,
                    dismissOnMoveOn);
            return ToolOutput.of(
                    bench.ask(new Question(Question.Renderer.CONFIRM, Json.tree(shown)))
                                    .asBoolean()
                            ? "yes"
                            : "no");
        }
    }

    static Toolbox addedTo(Toolbox tools) {
        return tools.only(name -> !name.equals("ask_choice") && !name.equals("ask_confirm"))
                .with("card_choice", Choice.class, card -> card)
                .with("card_confirm", Confirm.class, card -> card);
    }

    private static @Nullable String help(@Nullable String text) {
        return text == null ? null : Text.required("helpText", text, 4000);
    }
}
