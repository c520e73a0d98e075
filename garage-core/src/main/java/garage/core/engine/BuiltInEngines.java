package garage.core.engine;

import garage.core.model.Model;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The engines that need no configuration. Each is told to ask before it acts, and not to call its makers. Gemini CLI is
 * not among them, since it speaks only Google's own API.
 */
final class BuiltInEngines {
    /**
     * The model goes by a fixed alias, so that a session can be resumed with another. Subagents and questions are off:
     * what they ask never reaches an ACP client, and the turn would hang.
     */
    private static final String OPENCODE_CONFIG = """
            {
              "model": "garage/model",
              "small_model": "garage/model",
              "enabled_providers": ["garage"],
              "provider": {"garage": {
                "npm": "{aiSdk}",
                "options": {"baseURL": "{url}/v1", "apiKey": "{token}"},
                "models": {"model": {
                  "id": "{model}",
                  "name": "{model}",
                  "modalities": {"input": ["text", "image"], "output": ["text"]},
                  "limit": {"context": {contextLimit}, "output": {outputLimit}}
                }}
              }},
              "permission": {
                "edit": "ask", "bash": "ask", "webfetch": "ask",
                "external_directory": "allow",
                "task": "deny", "question": "deny", "suggest": "deny", "websearch": "deny"
              },
              "experimental": {"continue_loop_on_deny": true},
              "agent": {"title": {"disable": true}},
              "instructions": ["{workspace}/AGENTS.md"],
              "autoupdate": false,
              "share": "disabled",
              "snapshot": false,
              "formatter": false,
              "lsp": false
            }""";

    /** A rule to ask wins over a repository's rules to allow. */
    private static final String CLAUDE_SETTINGS = """
            {"permissions": {
              "defaultMode": "default",
              "disableBypassPermissionsMode": "disable",
              "ask": ["Bash", "Edit", "Write", "NotebookEdit", "WebFetch"],
              "deny": ["WebSearch"]
            }, "skipWebFetchPreflight": true}""";

    /** Codex asks only for what is to run outside its own sandbox, which cannot start inside ours. */
    private static final String CODEX_CONFIG = """
            {
              "model": "{model}",
              "model_context_window": {contextLimit},
              "model_provider": "garage",
              "model_providers": {"garage": {
                "name": "Garage", "base_url": "{url}/v1", "env_key": "CODEX_API_KEY", "wire_api": "responses"
              }},
              "developer_instructions": "Your own sandbox cannot start here. Request escalated permissions for every command.",
              "web_search": "disabled"
            }""";

    /** What Codex reads as it starts, before it has a session. */
    private static final String CODEX_SETTINGS = """
            check_for_update_on_startup = false
            cli_auth_credentials_store = "ephemeral"
            analytics.enabled = false
            feedback.enabled = false
            features.plugins = false
            features.apps = false
            """;

    static final Map<String, EngineSpec> ALL = Map.of(
            "opencode", opencodeOrFork("opencode", Map.of()),
            "kilo",
                    opencodeOrFork(
                            "kilo",
                            Map.of(
                                    "KILO_TELEMETRY_LEVEL",
                                    "off",
                                    "KILO_DISABLE_SESSION_INGEST",
                                    "1",
                                    "KILO_DISABLE_PRESENCE",
                                    "1")),
            "claude", claude(),
            "codex", codex());

    private BuiltInEngines() {}

    private static EngineSpec opencodeOrFork(String program, Map<String, String> more) {
        String prefix = program.toUpperCase(Locale.ROOT) + "_";
        var env = new HashMap<>(more);
        env.put(prefix + "CONFIG_CONTENT", OPENCODE_CONFIG);
        // A repository's own configuration could allow what Garage is to decide, and run plugins unasked.
        for (String part : List.of("PROJECT_CONFIG", "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")) {
            env.put(prefix + "DISABLE_" + part, "1");
        }
        env.put(prefix + "PURE", "1");
        // It fetches a plugin kit from npm into its settings folder, unless that is read-only. It talks to itself over
        // HTTP, and 127.0.0.1 goes to the proxy where the operator has opened the host's.
        String command = """
                mkdir -p ~/.config; mkdir -m 555 ~/.config/%1$s 2>/dev/null
                export no_proxy=$no_proxy,127.0.0.2 NO_PROXY=$NO_PROXY,127.0.0.2
                exec %1$s acp --hostname 127.0.0.2""".formatted(program);
        return new EngineSpec(command, Map.copyOf(env), null);
    }

    private static EngineSpec claude() {
        return new EngineSpec(
                withSettings("claude-agent-acp", "CLAUDE_CONFIG_DIR", "settings.json"),
                Map.of(
                        "ENGINE_SETTINGS", CLAUDE_SETTINGS,
                        "ANTHROPIC_BASE_URL", "{url}",
                        "ANTHROPIC_AUTH_TOKEN", "{token}",
                        "ANTHROPIC_MODEL", "{model}",
                        "ANTHROPIC_DEFAULT_HAIKU_MODEL", "{model}",
                        "CLAUDE_CODE_SUBAGENT_MODEL", "{model}",
                        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                List.of(Model.Format.MESSAGES));
    }

    private static EngineSpec codex() {
        return new EngineSpec(
                withSettings("codex-acp", "CODEX_HOME", "config.toml"),
                Map.of(
                        "ENGINE_SETTINGS", CODEX_SETTINGS,
                        "CODEX_CONFIG", CODEX_CONFIG,
                        "CODEX_API_KEY", "{token}",
                        "MODEL_PROVIDER", "garage",
                        "DEFAULT_AUTH_REQUEST", "{\"methodId\": \"api-key\"}",
                        "INITIAL_AGENT_MODE", "read-only",
                        "NO_BROWSER", "1"),
                List.of(Model.Format.RESPONSES));
    }

    /** For a program that takes some settings only from a file, in the folder that the variable names. */
    private static String withSettings(String program, String variable, String file) {
        return "export %2$s=~/.garage/%1$s; mkdir -p \"$%2$s\" && printenv ENGINE_SETTINGS > \"$%2$s/%3$s\" && exec %1$s"
                .formatted(program, variable, file);
    }
}
