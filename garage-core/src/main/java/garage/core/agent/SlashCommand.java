package garage.core.agent;

import static java.util.Objects.requireNonNull;

import garage.core.Json;
import garage.core.knowledge.Knowledge;
import garage.core.session.SessionEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A word that a message may start with. */
public enum SlashCommand {
    BUILD(
            "Plan, build and evaluate until the work holds up",
            "Work in three stages. Plan: read the code, and record the approach and a checklist. Build: carry it out. Evaluate: run the tests, and have the"
                    + " reviewer subagent look for faults. Mend what they find and evaluate again, until nothing is left."),
    CLEAR("Replace the conversation by a summary now", null),
    COMPACT("Replace the conversation by a summary now", null),
    DIFF(
            "List the changed files",
            "List the files that have been changed, by git status where there is a repository, with a line on each. Change nothing."),
    PLAN(
            "Propose an approach without changing anything",
            "Do not change anything in this turn. Investigate, record a plan with glorp_update_plan, and give the approach and its risks.");

    private static final Pattern WORD = Pattern.compile("\\s*+/([\\w.-]++)(?=\\s|$)");

    private final String description;
    private final @Nullable String instruction;

    SlashCommand(String description, @Nullable String instruction) {
        this.description = description;
        this.instruction = instruction;
    }

    public String description() {
        return description;
    }

    static Optional<SlashCommand> of(String message) {
        return word(message)
                .flatMap(word -> Stream.of(values())
                        .filter(command -> command.name().equalsIgnoreCase(word))
                        .findFirst());
    }

    boolean compacts() {
        return instruction == null;
    }

    /** Whether the message is more than its words. */
    static boolean actsOn(String message, Knowledge knowledge) {
        return of(message).isPresent() || !expand(message, knowledge).isEmpty();
    }

    /** What to tell the model along with a message: its command, the skills that it names with / or $, and the subagents with @. */
    static List<SessionEvent.Expanded> expand(String message, Knowledge knowledge) {
        var command = of(message)
                .filter(named -> named.instruction != null)
                .map(named -> new SessionEvent.Expanded(Json.name(named), false, requireNonNull(named.instruction)));
        var expansions = new ArrayList<>(command.stream().toList());
        if (word(message).isPresent() || message.contains("$")) {
            knowledge.skills().stream()
                    .filter(skill ->
                            word(message).filter(skill.name()::equalsIgnoreCase).isPresent()
                                    || mentions(message, "$" + skill.name()))
                    .forEach(skill -> expansions.add(new SessionEvent.Expanded(
                            skill.name(), true, "The user asks you to use this skill.\n" + skill.text())));
        }
        if (message.contains("@")) {
            knowledge.subagents().stream()
                    .filter(agent -> mentions(message, "@" + agent.name()))
                    .forEach(agent -> expansions.add(new SessionEvent.Expanded(
                            "@" + agent.name(),
                            false,
                            "The user points you at the subagent " + agent.name()
                                    + ". Give it the job with glove_invoke_subagent.")));
        }
        return expansions;
    }

    private static Optional<String> word(String message) {
        var word = WORD.matcher(message);
        return word.lookingAt() ? Optional.of(word.group(1)) : Optional.empty();
    }

    private static boolean mentions(String message, String name) {
        return Pattern.compile("(?<!\\S)" + Pattern.quote(name) + "(?![\\w/-])")
                .matcher(message)
                .find();
    }
}
