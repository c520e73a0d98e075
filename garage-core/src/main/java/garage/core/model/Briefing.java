package garage.core.model;

/**
 * The fixed start of one session's requests. It never changes, since provider caches and signed reasoning depend on it.
 *
 * @param context what is particular to the session
 */
public record Briefing(Prompt prompt, String context) {
    String text() {
        return prompt.instructions() + "\n" + context;
    }
}
