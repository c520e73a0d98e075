package garage.core.model;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** How much a model is asked to think. Each format turns it into its own request fields. */
@JsonInclude(NON_NULL)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
public sealed interface Reasoning {
    enum Level {
        NONE,
        MINIMAL,
        LOW,
        MEDIUM,
        HIGH,
        XHIGH,
        MAX
    }

    /** Asks for nothing, so a model that thinks by default still does. */
    @JsonTypeName("off")
    record Off() implements Reasoning {}

    @JsonTypeName("effort")
    record Effort(Level effort) implements Reasoning {}

    /** OpenRouter's form, which it translates for the model behind it. */
    @JsonTypeName("reasoningObject")
    @JsonNaming(SnakeCaseStrategy.class)
    record Routed(Level effort, @Nullable Integer maxTokens) implements Reasoning {
        public Routed {
            requireBudget(maxTokens, 1);
        }
    }

    @JsonTypeName("thinking")
    @JsonNaming(SnakeCaseStrategy.class)
    record Thinking(int budgetTokens) implements Reasoning {
        static final int LEAST = 1024;

        public Thinking {
            requireBudget(budgetTokens, LEAST);
        }
    }

    @JsonTypeName("qwenThinking")
    @JsonNaming(SnakeCaseStrategy.class)
    record Qwen(boolean enabled, @Nullable Integer budgetTokens) implements Reasoning {
        public Qwen {
            requireBudget(budgetTokens, 1);
        }
    }

    /** Reads what a client sent. Null is off, and a bare string is an effort. */
    static Reasoning read(@Nullable JsonNode json) {
        record Field(Reasoning reasoning) {}
        if (json == null || json.isNull() || json.asString("").equals("off")) {
            return new Off();
        }
        var value = json.isString()
                ? Json.MAPPER.createObjectNode().put("kind", "effort").set("effort", json)
                : json;
        if (!value.path("kind").asString("").matches("off|effort|reasoningObject|thinking|qwenThinking")) {
            throw GarageException.invalid(
                    "`reasoning.kind` must be one of off, effort, reasoningObject, thinking, qwenThinking");
        }
        return JsonInput.bindExactly(Json.MAPPER.createObjectNode().set("reasoning", value), Field.class)
                .reasoning();
    }

    default String label() {
        return switch (this) {
            case Off _ -> "off";
            case Effort(var level) -> Json.name(level);
            case Routed(var level, var tokens) -> tokens == null ? Json.name(level) : tokens + " tokens";
            case Thinking(int tokens) -> tokens + " tokens";
            case Qwen(boolean enabled, var tokens) ->
                !enabled ? "disabled" : tokens == null ? "on" : tokens + " tokens";
        };
    }

    /** What it adds to a profile's id. */
    default String suffix() {
        return switch (this) {
            case Off _ -> "";
            case Effort(var level) -> "-" + Json.name(level);
            case Routed(var level, var tokens) -> "-" + Json.name(level) + (tokens == null ? "" : "-" + tokens);
            case Thinking(int tokens) -> "-think" + tokens;
            case Qwen(boolean enabled, var tokens) -> "-qwen" + (!enabled ? "off" : tokens == null ? "on" : tokens);
        };
    }

    /** Null if it is not given as a level. */
    default @Nullable Level level() {
        return switch (this) {
            case Effort(var level) -> level;
            case Routed routed -> routed.effort();
            case Off _, Thinking _, Qwen _ -> null;
        };
    }

    private static void requireBudget(@Nullable Integer tokens, int least) {
        if (tokens != null && (tokens < least || tokens > 1_000_000)) {
            throw GarageException.invalid("A reasoning budget must be from " + least + " to 1000000 tokens");
        }
    }
}
