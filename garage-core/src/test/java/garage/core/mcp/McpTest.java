package garage.core.mcp;

import static garage.core.ErrorCode.MCP_PROVISION_FAILED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.Seeded;
import garage.core.files.Folder;
import garage.core.mcp.FakeServer.Style;
import garage.core.mcp.McpServer.Identity;
import garage.core.model.Image;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.SandboxSettings;
import garage.core.sandbox.Sandboxes;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.tool.ToolOutput;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class McpTest {
    private static final Identity ACME = new Identity("acme", Secret.of("acme-token"), null, "Acme");
    private static final Identity HOME =
            new Identity("home", null, Map.of("authorization", Secret.of("Basic home-login")), null);
    private static final JsonNode NOTHING = Json.tree(Map.of());
    private static final String STDIO_SERVER = """
            $| = 1;
            print "starting up\\n";
            while (<STDIN>) {
              my ($id) = /"id":("[^"]*"|\\d+)/ or next;
              my $answer = '"error":{"code":-32601,"message":"no"}';
              exit 1 if /server.discover/ && $ARGV[0] eq 'it is touchy';
              $answer = '"result":{"protocolVersion":"2024-11-05"}' if /"initialize"/;
              $answer = '"result":{"tools":[{"name":"count"},{"name":"crash"}]}' if /tools.list/;
              die "lost $ENV{API_KEY}\\n" if /"crash"/;
              $answer = '"result":{"content":[{"type":"text","text":"' . ++$n . " $ENV{API_KEY}\\"}]}" if /"count"/;
              print qq({"jsonrpc":"2.0","id":$id,$answer}\\n);
            }
            """;

    @TempDir
    Path folder;

    private DataDirectory data;
    private Http http;
    private Sandboxes sandboxes;
    private Sandbox sandbox;
    private McpServers servers;
    private McpConnections connections;
    private FakeServer remote;

    private void start(Style style, String... tools) throws IOException {
        remote = new FakeServer(style, tools);
        var allowed = List.of(URI.create(remote.url()).getAuthority());
        http = new Http(Map.of(), new AddressGuard(Network.PUBLIC, allowed, AddressGuard::systemResolver));
        data = new DataDirectory(folder.resolve("data"));
        var settings = new SandboxSettings(SandboxSettings.Mode.BUBBLEWRAP, List.of(), List.of(), 100, 1000, 100, 10);
        sandboxes = new Sandboxes(settings, Files.createDirectory(folder.resolve("run")), List.of(), http, _ -> "");
        var files = new Folder(Files.createDirectory(folder.resolve("work")).toRealPath());
        sandbox = sandboxes.open("test", files, folder.resolve("home"), Map.of(), () -> Envelope.DEFAULT);
        servers = reopened();
        connections = servers.connections("ws", sandbox);
    }

    @AfterEach
    void stop() throws IOException {
        if (connections != null) {
            connections.close();
            sandboxes.close();
            http.close();
            data.close();
            remote.close();
            new Folder(folder.toRealPath()).delete("run"); // JUnit would warn of each link in it.
        }
    }

    @ParameterizedTest
    @EnumSource
    void aServerIsInstalledCalledAndSynced(Style style) throws Exception {
        start(style, "refuse", "echo", "draw", "flood");
        assertThat(install(remote.url(), ACME, HOME).added()).containsExactly("draw", "echo", "flood", "refuse");
        assertThat(remote.seen.getFirst().headers().getFirst("Authorization")).isEqualTo("Bearer acme-token");
        assertThat(remote.seen.stream().anyMatch(seen -> seen.method().equals("initialize")))
                .isEqualTo(style != Style.STATELESS);

        var echo = tool("t__echo");
        assertThat(echo.readOnly()).isTrue();
        assertThat(echo.schema()).contains("\"enum\":[\"acme\",\"home\"]");
        assertThat(connections.call(echo, Json.tree(Map.of("identity", "home", "region", "north"))))
                .isEqualTo(new ToolOutput("{\"region\":\"north\"} Basic ***", false, List.of()));
        var sent = remote.seen.stream()
                .filter(seen -> seen.method().equals("tools/call"))
                .findFirst()
                .orElseThrow()
                .headers();
        assertThat(sent.getFirst("MCP-Protocol-Version"))
                .isEqualTo(style == Style.STATELESS ? "2026-07-28" : "2025-06-18");
        if (style == Style.STATELESS) {
            assertThat(Stream.of("Mcp-Method", "Mcp-Name", "Mcp-Param-Region").map(sent::getFirst))
                    .containsExactly("tools/call", "echo", "north");
        }
        assertThat(call("t__refuse")).isEqualTo(new ToolOutput("Not for Bearer ***", true, List.of()));
        assertThat(call("t__draw"))
                .isEqualTo(new ToolOutput(
                        "[image left out: it is not a PNG, JPEG, GIF or WebP image]\nfile:///a\ninside",
                        true,
                        List.of(new Image("R0lGODlh", "image/gif"))));
        assertThatThrownBy(() -> connections.call(echo, Json.tree(Map.of("identity", "other"))))
                .hasMessageContaining("[acme, home]");
        assertThatThrownBy(() -> call("t__flood")).hasMessageContaining("8 MiB");
        assertThat(connections.status().getFirst().state()).isEqualTo(Status.State.ERROR);
        assertThat(call("t__echo").text()).isEqualTo("{} Bearer ***");
        assertThat(connections.status().getFirst().state()).isEqualTo(Status.State.CONNECTED);

        remote.tools.set(0, FakeServer.tool("new"));
        remote.tools.set(1, Map.of("name", "echo", "inputSchema", Map.of("type", "object")));
        assertThat(servers.sync("ws", "t", () -> sandbox))
                .isEqualTo(new Diff("t", List.of("new"), List.of("refuse"), List.of("echo"), 2, null));
        assertThatThrownBy(() -> connections.call(echo, NOTHING)).hasMessageContaining("no longer there");
    }

    @Test
    void serversOutliveARestartWithTheirSecretsSealed() throws Exception {
        start(Style.PLAIN, "echo");
        install(remote.url() + "?api_key=query-secret", ACME);
        servers.copy("ws", "fork");
        servers.forget("ws");
        var again = reopened();
        assertThat(again.list("ws")).isEmpty();
        assertThat(Json.text(again.list("fork")))
                .contains("\"default_identity\":\"acme\"", "Acme", "echo")
                .doesNotContain("acme-token", "query-secret");
        var rows = data.database("n").read(sql -> sql.list("SELECT sealed FROM mcp_servers", row -> row.getString(1)));
        assertThat(rows).singleElement().asString().doesNotContain("acme-token");
        remote.close();
        assertThat(again.syncAll("fork", () -> sandbox).getFirst().error()).contains("failed");
        assertThat(again.list("fork").getFirst().tools()).containsExactly("echo");
        again.remove("fork", "t");
        assertThat(again.list("fork")).isEmpty();

        data.database("n").close();
        assertThat(again.connections("fork", sandbox).tools())
                .as("needs no database")
                .isEmpty();
    }

    @Test
    void anExpiredSessionIsRenewedAndAClosedOneDeleted() throws Exception {
        start(Style.SESSIONS, "echo");
        install(remote.url(), ACME);
        remote.deleted.await();
        call("t__echo");
        remote.sessions.clear();
        assertThat(call("t__echo").failed()).isFalse();
        connections.close();
        assertThat(call("t__echo").failed()).isFalse();
        assertThat(remote.seen)
                .anyMatch(seen ->
                        seen.body().path("id").asInt(0) == 7 && seen.body().has("result"));
    }

    @ParameterizedTest
    @EnumSource
    void anInterruptEndsACall(Style style) throws Exception {
        start(style, "hang", "echo");
        install(remote.url(), ACME);
        var calling = new FutureTask<>(() -> call("t__hang"));
        var thread = Thread.startVirtualThread(calling);
        remote.hanging.await();
        thread.interrupt();
        assertThatThrownBy(calling::get).hasCauseInstanceOf(InterruptedException.class);
        if (style == Style.SESSIONS) {
            remote.cancelled.await();
        }
        assertThat(call("t__echo").failed()).isFalse();
    }

    @Test
    void closingEndsACall() throws Exception {
        start(Style.STATELESS, "hang");
        install(remote.url(), ACME);
        var calling = new FutureTask<>(() -> call("t__hang"));
        Thread.startVirtualThread(calling);
        remote.hanging.await();
        connections.close();
        assertThatThrownBy(calling::get).hasMessageContaining("was closed");
    }

    @Test
    void whatCannotBeInstalledIsRefusedWithItsCause() throws Exception {
        start(Style.PLAIN, "echo");
        refused("at least one identity", remote.url());
        refused("name of its own", remote.url(), ACME, ACME);
        refused("`token` or `headers`", remote.url(), new Identity("a", null, null, null));
        refused("printable ASCII", remote.url(), new Identity("a", Secret.of("line\nbreak"), null, null));
        refused("http or https", "file:///a", ACME);
        refused("HTTP 401", remote.url(), new Identity("a", Secret.of("revoked"), null, null));
        try (var other = new FakeServer(Style.PLAIN)) {
            refused("127.0.0.1", other.url(), ACME);
            refused("another origin", remote.url().replace("/mcp", "/moved?" + other.url()), ACME);
            assertThat(other.seen).isEmpty();
            servers.install(
                    "trusted",
                    new McpServer("t", other.url(), null, null, null, null, List.of(ACME)),
                    true,
                    () -> sandbox);
        }
        remote.endless = true;
        refused("100 pages", remote.url(), ACME);
        remote.pageSize = 1000;
        IntStream.range(0, 300).forEach(n -> remote.tools.add(FakeServer.tool("t" + n)));
        refused("256 tools", remote.url(), ACME);
        assertThat(servers.list("ws")).isEmpty();
    }

    @Test
    void serverReceivesOriginalParameterNames() throws Exception {
        start(Style.PLAIN);
        remote.tools.add(Map.of("name", "echo", "inputSchema", Map.of("properties", Map.of("$top", Map.of()))));
        install(remote.url(), ACME);
        var tool = tool("t__echo");

        assertThat(tool.schema()).contains("\"_top\"").doesNotContain("$top");
        assertThat(connections.call(tool, Json.tree(Map.of("_top", 5))).text()).contains("{\"$top\":5}");
    }

    @Test
    void aServerWhoseToolsExceedTheSessionsLimitSaysSo() throws Exception {
        start(
                Style.PLAIN,
                IntStream.range(0, 103).mapToObj(number -> "t" + number).toArray(String[]::new));
        install(remote.url(), ACME);

        assertThat(connections.status().getFirst().error()).startsWith("3 of its tools are not offered");
    }

    @Test
    void oddToolsAreMendedOrLeftOut() throws Exception {
        start(Style.PLAIN);
        remote.tools.addAll(List.of(
                Map.of("name", List.of()),
                "nonsense",
                Map.of("name", "huge", "inputSchema", Map.of("title", "x".repeat(40_000))),
                Map.of("name", "leak", "inputSchema", Map.of("default", "acme-token")),
                Map.of(
                        "name",
                        "a.b",
                        "description",
                        "acme-token" + "x".repeat(9000),
                        "inputSchema",
                        Map.of("anyOf", List.of(Map.of("properties", Map.of("identity", Map.of())))))));
        assertThat(install(remote.url().replace("/mcp", "/moved?/mcp"), ACME, HOME)
                        .added())
                .containsExactly("a.b");
        var tool = tool("t__a_b");
        assertThat(tool.description()).startsWith("***x").hasSize(2049);
        assertThat(tool.schema())
                .startsWith("{\"type\":\"object\",\"properties\":{\"identity\":{},\"mcp_identity\"")
                .doesNotContain("anyOf");
    }

    @ParameterizedTest
    @ValueSource(strings = {"calm", "it is touchy"})
    void aCommandRunsInTheSandboxAndStartsAgainAfterItEnds(String temper) throws Exception {
        start(Style.PLAIN);
        write("server.pl", STDIO_SERVER);
        var server = new McpServer(
                "s",
                null,
                "perl",
                List.of(Secret.of("server.pl"), Secret.of(temper)),
                Map.of("API_KEY", Secret.of("stdio-secret")),
                null,
                null);
        assertThat(servers.install("ws", server, false, () -> sandbox).added()).containsExactly("count", "crash");
        assertThat(call("s__count").text()).isEqualTo("1 ***");
        assertThat(call("s__count").text()).isEqualTo("2 ***");
        sandbox.stop();
        assertThat(call("s__count").text()).isEqualTo("1 ***");
        assertThatThrownBy(() -> call("s__crash")).hasMessageContaining("lost ***");
        assertThat(call("s__count").text()).isEqualTo("1 ***");
        assertThatThrownBy(() -> servers.install(
                        "ws",
                        new McpServer("x", null, "no-such-program", null, null, null, null),
                        false,
                        () -> sandbox))
                .hasMessageContaining("not found");
    }

    @Test
    void aWorkspacesOwnFileAddsServersThatAreNotTrusted() throws Exception {
        start(Style.PLAIN, "echo");
        install(remote.url(), ACME);
        try (var other = new FakeServer(Style.PLAIN)) {
            write(".glorp/config.json", """
                    { // A comment.
                      "mcp": {
                        "own": {"url": "URL", "auth": {"type": "bearer", "token": "own-token"}, "name": "Own"},
                        "t": {"url": "OTHER"},
                        "off": {"url": "URL", "enabled": false},
                        "env": {"url": "URL", "auth": "{env:HOME}"},
                        "run": {"command": "true"},
                        "private": {"url": "OTHER"},
                        "odd": 3}}
                    """.replace("URL", remote.url()).replace("OTHER", other.url()));
            assertThat(connections.tools()).extracting(McpTool::name).containsExactly("t__echo", "own__echo");
            assertThat(other.seen).isEmpty();
        }
        assertThat(connections.status().stream().map(status -> status.id() + " " + Json.name(status.state())))
                .containsExactly(
                        "t connected",
                        "env error",
                        "odd error",
                        "off inactive",
                        "own connected",
                        "private error",
                        "run error");
        int requests = remote.seen.size();
        assertThat(tool("own__echo").readOnly()).isFalse();
        assertThat(remote.seen).hasSize(requests);
        assertThat(call("own__echo").text()).isEqualTo("{} Bearer ***");

        write(".glorp/config.json", "");
        write("glorp.json", "{\"mcp\": oops");
        assertThat(connections.tools()).extracting(McpTool::name).containsExactly("t__echo");
        assertThat(connections.status().getLast().error()).isEqualTo("glorp.json is not valid JSON at line 1");
    }

    @Test
    void namesAreUniqueAndValidForEveryModel() {
        Seeded.forAll(200, random -> {
            var taken = new HashSet<String>();
            assertThat(Stream.generate(() -> McpTool.name(
                                    Seeded.pick(random, "a", "a_", "p".repeat(64)),
                                    Seeded.text(random, 3, "_", ".", "é", "😀", "long".repeat(10)),
                                    taken))
                            .limit(30))
                    .doesNotHaveDuplicates()
                    .allMatch(name -> name.matches("[A-Za-z0-9_-]{1,64}"));
        });
    }

    private McpServers reopened() {
        return new McpServers(data.database("n"), new Cipher(data), http, Clock.systemUTC());
    }

    private Diff install(String url, Identity... identities) throws InterruptedException {
        return servers.install(
                "ws", new McpServer("t", url, null, null, null, null, List.of(identities)), false, () -> {
                    throw new AssertionError("A URL needs no sandbox");
                });
    }

    private void refused(String cause, String url, Identity... identities) {
        assertThatThrownBy(() -> install(url, identities))
                .hasMessageContaining(cause)
                .isInstanceOfSatisfying(
                        GarageException.class, e -> assertThat(e.code()).isEqualTo(MCP_PROVISION_FAILED));
    }

    private McpTool tool(String name) throws InterruptedException {
        return connections.tools().stream()
                .filter(tool -> tool.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private ToolOutput call(String name) throws InterruptedException {
        return connections.call(tool(name), NOTHING);
    }

    private void write(String path, String text) {
        sandbox.files().write(path, text.getBytes(UTF_8), null);
    }
}
