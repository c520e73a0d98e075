package garage.core.engine;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.Model;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How to start a coding CLI that speaks ACP.
 *
 * @param command run by bash in the workspace, as it stands
 * @param env its values may hold {@code {url}}, {@code {token}}, {@code {model}}, {@code {api}}, {@code {aiSdk}}, {@code
 *     {contextLimit}}, {@code {outputLimit}} and {@code {workspace}}. In a value that is a JSON object or array, they
 *     are escaped as for the inside of a string.
 * @param apis those that it can use, or null for all
 */
public record EngineSpec(
        String command,
        @Nullable Map<String, String> env,
        @Nullable List<Model.Format> apis) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");
    private static final Pattern JSON_START = Pattern.compile("\\s*(\\{\\s*\"|\\[)");
    private static final int MAX_OUTPUT_TOKENS = 32_000;

    public static Map<String, EngineSpec> builtIn() {
        return BuiltInEngines.ALL;
    }

    /** The engine's variables. Refuses a model that it cannot talk to. */
    Map<String, String> environment(ModelAccess access, Path workspace) {
        if (apis != null && !apis.contains(access.api())) {
            throw GarageException.invalid(
                    "This engine cannot use a model over the %s API. Choose a provider that speaks %s"
                            .formatted(
                                    Json.name(access.api()),
                                    apis.stream().map(Json::name).collect(joining(" or "))));
        }
        var values = Map.of(
                "url", access.baseUrl().toString().replaceFirst("/$", ""),
                "token", access.token(),
                "model", access.model(),
                "api", Json.name(access.api()),
                "aiSdk", aiSdkPackage(access.api()),
                "contextLimit", String.valueOf(access.contextLimit()),
                "outputLimit", String.valueOf(Math.min(MAX_OUTPUT_TOKENS, access.contextLimit() / 4)),
                "workspace", workspace.toString());
        var filled = new HashMap<>(requireNonNullElse(env, Map.<String, String>of()));
        filled.replaceAll((_, template) -> fill(template, values));
        return filled;
    }

    /** In one pass, so that a value is never taken for a placeholder. */
    private static String fill(String template, Map<String, String> values) {
        boolean json = JSON_START.matcher(template).lookingAt();
        return PLACEHOLDER.matcher(template).replaceAll(found -> {
            String value = values.getOrDefault(found.group(1), found.group());
            String quoted = Json.text(value);
            return Matcher.quoteReplacement(json ? quoted.substring(1, quoted.length() - 1) : value);
        });
    }

    private static String aiSdkPackage(Model.Format api) {
        return switch (api) {
            case CHAT -> "@ai-sdk/openai-compatible";
            case MESSAGES -> "@ai-sdk/anthropic";
            case RESPONSES -> "@ai-sdk/openai";
        };
    }
}
