package garage.core.agent;

import static java.util.stream.Collectors.joining;

import garage.core.Text;
import garage.core.knowledge.Knowledge;
import garage.core.knowledge.Subagent;
import garage.core.session.AgentSpec;
import garage.core.session.Turn;
import garage.core.tool.Toolbox;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes the part of an agent's instructions that is particular to it and to its workspace. */
final class Briefer {
    private static final int CHARS_PER_TOKEN = 4;
    private static final int INSTRUCTIONS_PERCENT = 8;
    private static final int SKILLS_PERCENT = 2;
    private static final Map<String, String> PERSONAS = Map.of(
            "builder", "You build. Make the change, run what verifies it, and say what you changed.",
            "generator", "You produce what is asked for, as files, and check them.",
            "evaluator",
                    "You evaluate. Run the tests and the program, and say whether the work holds up, with the evidence. Change nothing.");

    private Briefer() {}

    static String context(Turn turn, Toolbox tools, ZoneId zone) {
        var began = LocalDate.ofInstant(Instant.ofEpochMilli(turn.spec().createdAt()), zone);
        var knowledge = new Knowledge(turn.sandbox().files());
        int onePercent = Math.max(turn.model().info().contextLimit(), 32_000) / 100 * CHARS_PER_TOKEN;
        var text = new StringBuilder(
                "Workspace: " + turn.sandbox().files().shown() + "\nThis session began on " + began + ".");
        persona(turn.agent())
                .ifPresent(persona -> text.append("\n\n# Your role\n").append(persona));
        if (turn.isHelper()) {
            text.append(
                    "\nAnother agent gave you this job and reads only your final message. Others may be changing files beside you.");
        }
        if (tools.has("glove_invoke_skill")) {
            text.append(list(
                    "Skills",
                    knowledge.skills().stream()
                            .map(skill -> skill.name() + ": " + skill.description()
                                    + (skill.path() == null ? "" : " (" + skill.path() + ")")),
                    SKILLS_PERCENT * onePercent));
        }
        if (tools.has("glove_invoke_subagent")) {
            text.append(list(
                    "Subagents",
                    knowledge.subagents().stream().map(agent -> agent.name() + ": " + agent.description()),
                    SKILLS_PERCENT * onePercent));
        }
        String instructions = knowledge.instructions(INSTRUCTIONS_PERCENT * onePercent);
        return text
                + (instructions.isEmpty()
                        ? ""
                        : "\n\n# The project's instructions\nFollow these, unless the user's own words say otherwise."
                                + instructions);
    }

    private static Optional<String> persona(AgentSpec agent) {
        return Optional.ofNullable(agent.persona())
                .or(() -> Subagent.builtIn(agent.role()).map(Subagent::prompt))
                .or(() -> Optional.ofNullable(PERSONAS.get(agent.role())));
    }

    private static String list(String heading, Stream<String> items, int maxChars) {
        return "\n\n# " + heading + Text.head(items.map(item -> "\n- " + item).collect(joining()), maxChars);
    }
}
