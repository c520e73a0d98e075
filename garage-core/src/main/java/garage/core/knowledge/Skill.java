package garage.core.knowledge;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Instructions that the agent loads when it needs them.
 *
 * @param path of its SKILL.md; null if it is built in
 * @param others its other Markdown files
 */
public record Skill(
        String name, String description, @Nullable String path, String body, List<String> others) {
    static final Skill CONCISE = new Skill(
            "concise",
            "Answer as briefly as the task allows",
            null,
            "Until told otherwise, answer in as few words as are needed. No preamble, no recap, and no offers of more.",
            List.of());

    /** What the model is given. */
    public String text() {
        return "# Skill: " + name + (path == null ? "" : " (" + path + ")") + "\n" + body
                + (others.isEmpty() ? "" : "\n\nIts other files: " + String.join(", ", others));
    }
}
