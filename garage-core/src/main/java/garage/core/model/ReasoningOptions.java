package garage.core.model;

import static garage.core.model.Reasoning.Level.HIGH;
import static garage.core.model.Reasoning.Level.LOW;
import static garage.core.model.Reasoning.Level.MAX;
import static garage.core.model.Reasoning.Level.MEDIUM;
import static garage.core.model.Reasoning.Level.MINIMAL;
import static garage.core.model.Reasoning.Level.NONE;
import static garage.core.model.Reasoning.Level.XHIGH;

import garage.core.Json;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Which reasoning settings a model takes, going by its name. */
final class ReasoningOptions {
    private static final Pattern FIRST_GPT_5 = Pattern.compile("(^|/)gpt-5($|-)");
    private static final Pattern LATER_GPT = Pattern.compile("gpt-(5\\.[2-9]|[6-9])");
    private static final Pattern THINKS_UNASKED = Pattern.compile("claude-[a-z]+-[5-9]");
    private static final Pattern ADAPTIVE = Pattern.compile("claude-[a-z]+-(4-[6-9]|[5-9])");
    private static final Pattern TAKES_EFFORT = Pattern.compile("kimi-k[3-9]|glm-(5\\.[3-9]|[6-9])");
    private static final List<Reasoning> BUDGETS =
            List.of(new Reasoning.Thinking(4096), new Reasoning.Thinking(8192), new Reasoning.Thinking(16_384));

    private ReasoningOptions() {}

    /** The least first, without "off". */
    static List<Reasoning> of(Provider provider, String model) {
        if (!provider.reasoners().matcher(model).find()) {
            return List.of();
        }
        return switch (provider.id()) {
            case "openrouter" ->
                Stream.of(LOW, MEDIUM, HIGH)
                        .<Reasoning>map(level -> new Reasoning.Routed(level, null))
                        .toList();
            case "glm", "kimi", "mimo" -> TAKES_EFFORT.matcher(model).find() ? efforts(LOW, HIGH, MAX) : BUDGETS;
            case "anthropic" ->
                !ADAPTIVE.matcher(model).find()
                        ? BUDGETS
                        : model.contains("-4-6")
                                ? efforts(LOW, MEDIUM, HIGH, MAX)
                                : efforts(LOW, MEDIUM, HIGH, XHIGH, MAX);
            default -> {
                if (model.matches("(?is)(?>.*?qwen).*thinking.*")) {
                    yield List.of(new Reasoning.Qwen(true, 4096), new Reasoning.Qwen(true, null));
                }
                yield FIRST_GPT_5.matcher(model).find()
                        ? efforts(MINIMAL, LOW, MEDIUM, HIGH)
                        : LATER_GPT.matcher(model).find()
                                ? efforts(LOW, MEDIUM, HIGH, XHIGH)
                                : efforts(LOW, MEDIUM, HIGH);
            }
        };
    }

    /** Never a switch that turns thinking off, since the models that always think refuse it. */
    static Reasoning least(Provider provider, String model, Reasoning current) {
        if (current.level() == NONE) {
            return current;
        }
        if (model.contains("claude") && !THINKS_UNASKED.matcher(model).find()) {
            return new Reasoning.Off();
        }
        return of(provider, model).stream()
                .filter(option -> option.level() != null)
                .findFirst()
                .orElseGet(() -> switch (current) {
                    case Reasoning.Effort _ -> new Reasoning.Effort(LOW);
                    case Reasoning.Routed _ -> new Reasoning.Routed(LOW, null);
                    case Reasoning.Qwen qwen when !qwen.enabled() -> current;
                    case Reasoning.Off _, Reasoning.Thinking _, Reasoning.Qwen _ -> new Reasoning.Off();
                });
    }

    /** The level's name for this model. Only the first GPT-5 models know "minimal". */
    static String name(Reasoning.Level level, ModelInfo model) {
        return Json.name(level == MINIMAL && !FIRST_GPT_5.matcher(model.name()).find() ? LOW : level);
    }

    private static List<Reasoning> efforts(Reasoning.Level... levels) {
        return Stream.of(levels).<Reasoning>map(Reasoning.Effort::new).toList();
    }
}
