package garage.core.model;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A vendor is data: where it is, which format it speaks, and how it departs from that format.
 *
 * @param models the default first
 * @param reasoners found in the names of its models that reason
 */
public record Provider(
        String id,
        String label,
        Model.Format format,
        String baseUrl,
        List<String> models,
        Pattern reasoners,
        Set<Trait> traits) {
    public enum Trait {
        NEEDS_NO_KEY,
        /** Takes {@code max_completion_tokens} in place of {@code max_tokens}. */
        COMPLETION_TOKENS,
        /** Refuses a past tool call that comes without {@code reasoning_content}. */
        DEMANDS_REASONING,
        /** Refuses a past tool call that comes without a thought signature. */
        DEMANDS_SIGNATURE,
        /** Passes cache marks on to the Anthropic models behind it. */
        RELAYS_CACHE_MARKS,
        /** Truncates a request that exceeds the context, without an error. */
        TRUNCATES_SILENTLY
    }

    private static final String GPT = "(^|/)(gpt-[5-9]|o[3-9])";
    private static final String CLAUDE = "claude-(3.7|[a-z]+-[4-9])";
    private static final String GEMINI = "gemini-[3-9]";

    static final Provider OPENAI = chat(
            "openai",
            "OpenAI",
            "https://api.openai.com/v1",
            "gpt-6.2-sol gpt-6.1-terra gpt-6-luna",
            GPT,
            Trait.COMPLETION_TOKENS);
    static final Provider MIMO = chat(
            "mimo",
            "Xiaomi MiMo",
            "https://api.xiaomimimo.com/v1",
            "mimo-v2.6-pro mimo-v2.6-flash",
            ".",
            Trait.COMPLETION_TOKENS,
            Trait.DEMANDS_REASONING);
    /** Any server that imitates Chat Completions. */
    static final Provider COMPATIBLE =
            chat("compatible", "Compatible", "", "", GPT + "|gpt-oss|deepseek-r1|qwen.*thinking");

    /** In the order in which a key in the environment makes one the default. */
    public static final List<Provider> KNOWN = List.of(
            new Provider(
                    "anthropic",
                    "Anthropic",
                    Model.Format.MESSAGES,
                    "https://api.anthropic.com",
                    List.of("claude-opus-5-5", "claude-sonnet-5-5", "claude-haiku-5-5", "claude-fable-5-2"),
                    Pattern.compile(CLAUDE),
                    Set.of()),
            OPENAI,
            chat(
                    "openrouter",
                    "OpenRouter",
                    "https://openrouter.ai/api/v1",
                    "anthropic/claude-sonnet-5.5",
                    String.join("|", GPT, CLAUDE, GEMINI, "deepseek-r1|glm-|kimi-|minimax|mimo|qwen.*thinking"),
                    Trait.RELAYS_CACHE_MARKS),
            chat(
                    "gemini",
                    "Google Gemini",
                    "https://generativelanguage.googleapis.com/v1beta/openai",
                    "gemini-3.8-flash",
                    GEMINI,
                    Trait.DEMANDS_SIGNATURE),
            chat(
                    "groq",
                    "Groq",
                    "https://api.groq.com/openai/v1",
                    "openai/gpt-oss-120b openai/gpt-oss-20b",
                    "gpt-oss|deepseek-r1|qwen.*coder",
                    Trait.COMPLETION_TOKENS),
            MIMO,
            chat("glm", "Z.ai GLM", "https://api.z.ai/api/paas/v4", "glm-5.3 glm-5.4", "."),
            chat("kimi", "Moonshot Kimi", "https://api.moonshot.ai/v1", "kimi-k3", ".", Trait.DEMANDS_REASONING),
            chat(
                    "ollama",
                    "Ollama",
                    "http://localhost:11434/v1",
                    "llama3.3",
                    "gpt-oss|deepseek-r1|qwen.*thinking",
                    Trait.NEEDS_NO_KEY,
                    Trait.TRUNCATES_SILENTLY));

    static @Nullable Provider known(@Nullable String id) {
        return KNOWN.stream()
                .filter(provider -> provider.id.equals(id))
                .findFirst()
                .orElse(null);
    }

    public String variable(String suffix) {
        return id.toUpperCase(Locale.ROOT) + "_" + suffix;
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    private static Provider chat(
            String id, String label, String baseUrl, String models, String reasoners, Trait... traits) {
        return new Provider(
                id,
                label,
                Model.Format.CHAT,
                baseUrl,
                List.of(models.split(" ", -1)),
                Pattern.compile(reasoners, Pattern.CASE_INSENSITIVE),
                Set.of(traits));
    }
}
