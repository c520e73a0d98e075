package garage.server.glorp;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Secret;
import garage.core.mcp.McpServer;
import garage.core.mcp.McpServers;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.workspace.Setup;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * The variables and MCP tokens that the original keeps in a workspace, and Garage outside it. An agent could write
 * these files, so they are given no more trust than a tenant's request.
 *
 * @param copied whether the folder is Garage's copy, from which they can be removed
 */
record WorkspaceSecrets(Setup.Site site, boolean copied, Report report) {
    private static final String VARIABLES = ".glorp/gh-env.sh";
    private static final String GIT_TOKEN = ".glorp/.gh-token";
    private static final String SERVERS = "mcp/manifest.json";
    private static final String TOKENS = ".secrets/keys.json";
    private static final int MAX_BYTES = 4 << 20;

    /** One shell word, made of quoted runs and escaped quotes. */
    private static final Pattern EXPORT =
            Pattern.compile("^export ([A-Za-z_]\\w*+)=((?:'[^'\0]*+'|\\\\')++)$", Pattern.MULTILINE);

    private static final Pattern PIECE = Pattern.compile("'([^']*+)'|\\\\(')");

    Envelope moveTo(McpServers mcp) {
        var variables = new TreeMap<String, String>();
        report.attempt(
                VARIABLES,
                own -> read(VARIABLES)
                        .ifPresent(script -> variables.putAll(variables(new String(script, UTF_8), own))));
        report.attempt(SERVERS, _ -> read(TOKENS).ifPresent(tokens -> servers(Source.parse(tokens, TOKENS), mcp)));
        return new Envelope(Network.PUBLIC, variables, List.of(), null);
    }

    private Map<String, String> variables(String script, Report own) {
        var variables = new TreeMap<String, String>();
        EXPORT.matcher(script.replaceFirst("^\uFEFF", ""))
                .results()
                .forEach(line -> variables.put(
                        line.group(1), PIECE.matcher(line.group(2)).replaceAll("$1$2")));
        if (script.contains("credential fill")) {
            own.skip("Its git tokens are not carried over. Make a new workspace from the template to fetch or push");
        }
        remove(VARIABLES);
        remove(GIT_TOKEN);
        return variables;
    }

    private void servers(JsonNode tokens, McpServers mcp) {
        var listed = read(SERVERS)
                .map(json -> Source.table(Source.parse(json, SERVERS), SERVERS, "providers"))
                .orElse(Map.of());
        listed.forEach((provider, row) -> report.attempt("MCP server " + provider, own -> {
            var identities = row.path("identities")
                    .valueStream()
                    .map(identity -> {
                        String name = identity.path("name").asString("");
                        return new McpServer.Identity(
                                name,
                                Secret.ofNullable(Source.text(tokens.path(provider)
                                        .path("identities")
                                        .path(name)
                                        .path("token"))),
                                null,
                                Source.text(identity.path("label")));
                    })
                    .toList();
            mcp.adopt(
                    site.workspaceId(),
                    new McpServer(
                            provider,
                            Source.text(row.path("url")),
                            null,
                            null,
                            null,
                            Source.text(row.path("defaultIdentity")),
                            identities));
            own.note("It has no tools until POST /workspaces/" + site.workspaceId() + "/mcp/sync");
        }));
        if (!listed.isEmpty()) {
            remove(TOKENS);
            remove(".claude/skills/mcp"); // It tells the agent to run scripts that need the tokens.
        }
    }

    private Optional<byte[]> read(String path) {
        return Files.exists(site.files().root().resolve(path), LinkOption.NOFOLLOW_LINKS)
                ? Optional.of(site.files().read(path, MAX_BYTES))
                : Optional.empty();
    }

    private void remove(String path) {
        if (copied) {
            site.files().delete(path);
        }
    }
}
