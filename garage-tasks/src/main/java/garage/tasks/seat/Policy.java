package garage.tasks.seat;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.SecretDetector;
import garage.core.Text;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a project's workers may do, and on which models.
 *
 * @param base the chain of each role and of the seat; one without a chain runs on the namespace's model
 */
public record Policy(
        Map<String, Chain> base,
        List<Variation> rules,
        Leeway workerDefault,
        Leeway ceiling,
        Limits limits,
        Checkout checkout) {
    static final String SEAT = "seat";
    private static final JsonNode READY = Json.MAPPER.readTree(Text.resource(Policy.class, "policies.json"));
    private static final Pattern KEY =
            Pattern.compile("\\b(sk-|glsk_|gh[pousr]_|github_pat_|xox[abp]-|AKIA)[\\w-]{16,}");
    static final Policy STANDARD = of(Json.object());

    /**
     * @param value profiles, of which the first that is ready runs
     * @param ask whether a start must name one of them
     */
    @JsonInclude(NON_NULL)
    public record Chain(List<String> value, @Nullable Boolean ask) {
        public Chain {
            if (value.isEmpty() || value.size() > 4 || Set.copyOf(value).size() < value.size()) {
                throw GarageException.invalid("`value` must have 1 to 4 different profiles");
            }
        }
    }

    /** Other chains, for as long as all its conditions hold. */
    @JsonInclude(NON_NULL)
    public record Variation(String name, @Nullable Boolean enabled, List<Condition> when, Map<String, Chain> chains) {
        public Variation {
            name = Text.required("name", name, 80);
            requireRoles("chains", chains);
            if (when.isEmpty() || when.size() > 4) {
                throw GarageException.invalid("`when` must have 1 to 4 conditions");
            }
        }
    }

    public record Limits(int maxWorkers, double turnMinutes, int maxRetries) {
        public Limits {
            if (maxWorkers < 1
                    || maxWorkers > 12
                    || !(turnMinutes >= 0.01 && turnMinutes <= 120)
                    || maxRetries < 0
                    || maxRetries > 5) {
                throw GarageException.invalid(
                        "`maxWorkers` must be from 1 to 12, `turnMinutes` from 0.01 to 120, and `maxRetries` from 0 to 5");
            }
        }
    }

    /** A delegation's params of the same names. Without a repo, workers get the project's files as they are. */
    @JsonInclude(NON_NULL)
    public record Checkout(
            @Nullable String repo,
            @Nullable String template,
            @Nullable String setupCommand,
            @Nullable String testCommand) {}

    /** @param because which part of the policy gave it */
    record Applying(@Nullable Chain chain, String because) {}

    public Policy {
        requireRoles("base", base);
        if (rules.size() > 20) {
            throw GarageException.invalid("`rules` may have at most 20 items");
        }
        workerDefault.beyond(ceiling).ifPresent(field -> {
            throw GarageException.invalid("`workerDefault." + field + "` allows more than `ceiling." + field + "`");
        });
    }

    /** What is left out is as in the standard policy. */
    public static Policy of(JsonNode given) {
        if (KEY.matcher(given.toString()).find()) {
            throw GarageException.invalid(
                    "The policy holds something that looks like a key; a provider is the place for one");
        }
        if (given.path("checkout")
                .valueStream()
                .anyMatch(
                        value -> !SecretDetector.findInText(value.asString("")).isEmpty())) {
            throw GarageException.invalid(
                    "`checkout` holds a token, and any `read` key can read a policy; put it in a template's secret param");
        }
        var whole = (ObjectNode) READY.get("standard").deepCopy();
        given.properties().forEach(field -> {
            if (field.getValue() instanceof ObjectNode part && whole.get(field.getKey()) instanceof ObjectNode usual) {
                usual.setAll(part);
            } else {
                whole.set(field.getKey(), field.getValue());
            }
        });
        return JsonInput.bindExactly(whole, Policy.class);
    }

    /** By name. */
    public static Map<String, Policy> ready() {
        var all = new LinkedHashMap<String, Policy>();
        READY.properties().forEach(entry -> all.put(entry.getKey(), of(entry.getValue())));
        return all;
    }

    /** With a ready policy's envelopes and limits, and its own chains and checkout. */
    public Policy adopting(String name) {
        var other = ready().get(name);
        if (other == null) {
            throw GarageException.invalid("`name` must be one of " + String.join(", ", ready().keySet()));
        }
        return new Policy(base, rules, other.workerDefault, other.ceiling, other.limits, checkout);
    }

    Stream<String> profiles() {
        return Stream.concat(Stream.of(base), rules.stream().map(Variation::chains))
                .flatMap(chains -> chains.values().stream())
                .flatMap(chain -> chain.value().stream());
    }

    /** The first rule that holds and names the role decides. */
    Applying chainOf(String role, Instant now, double budgetLeft) {
        return rules.stream()
                .filter(rule -> !Boolean.FALSE.equals(rule.enabled())
                        && rule.chains().containsKey(role)
                        && rule.when().stream().allMatch(condition -> condition.holds(now, budgetLeft)))
                .findFirst()
                .map(rule -> new Applying(rule.chains().get(role), "the rule " + rule.name()))
                .orElse(new Applying(
                        base.get(role), base.containsKey(role) ? "the base chain" : "the namespace's model"));
    }

    static List<String> roles() {
        return Stream.concat(Stream.of(SEAT), Stream.of(Role.values()).map(Json::name))
                .toList();
    }

    private static void requireRoles(String field, Map<String, Chain> chains) {
        if (!roles().containsAll(chains.keySet())) {
            throw GarageException.invalid("The names in `" + field + "` are " + String.join(", ", roles()));
        }
    }
}
