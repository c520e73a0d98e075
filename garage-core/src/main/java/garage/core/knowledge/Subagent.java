package garage.core.knowledge;

import java.util.List;
import java.util.Optional;

/** An agent that can be given one job in a fresh context. */
public record Subagent(String name, String description, String prompt, List<String> tools) {
    public static final List<String> READING =
            List.of("read", "glob", "grep", "ls", "view_image", "web_fetch", "glove_invoke_skill");

    static final List<Subagent> BUILT_IN = List.of(
            new Subagent(
                    "planner",
                    "Works out how to make a change",
                    "You plan. Read the code that the change touches, then give ordered steps that name files, with the risks and how to verify the result. Change nothing.",
                    READING),
            new Subagent(
                    "researcher",
                    "Searches the project or the web, and reports",
                    "You research. Search widely, read what matters, and answer with evidence as path:line or a URL. Say what you could not find. Change nothing.",
                    READING),
            new Subagent(
                    "reviewer",
                    "Looks for faults in code",
                    "You review. Look for wrong results, lost data, security holes and missing tests, in that order. For each give path:line, what triggers it and the fix. Report only what you have checked. Change nothing.",
                    READING));

    public static Optional<Subagent> builtIn(String name) {
        return BUILT_IN.stream().filter(agent -> agent.name().equals(name)).findFirst();
    }
}
