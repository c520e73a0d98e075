package garage.it;

import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Follows the README and the docs as a reader would, against one server. A new example is run unless it is listed here. */
class DocsIT {
    static final String VERBS =
            "Each line starts a JVM. GarageCommandTest parses them, and the verbs' own tests run them";

    /** By words that only those examples have. */
    static final Map<String, String> NOT_RUN = Map.ofEntries(
            entry("scripts/garage test", "It builds, and runs these tests. RunIT and CommandLineIT run the rest"),
            entry("\" --apply\n", "RunIT does the same"),
            entry("scripts/fuzz", "It runs for minutes. ParserFuzzTest runs the same targets"),
            entry("ollama serve", "It needs Ollama"),
            entry("bench.mjs", "It is the benchmark, which takes minutes"),
            entry("garage -p", "RunIT does the same"),
            entry("garage agents create", VERBS),
            entry("garage workspaces create", VERBS),
            entry("garage namespaces create", VERBS),
            entry("\"<task>\"", "It is a form with blanks"),
            entry("garage box build", "BoxIT builds and serves this example"),
            entry("\"type\": \"prompt\"", "It is for a box, and BoxIT sends one"),
            entry("garage backup", "BackupIT does the same"),
            entry("garage import", "It needs a Glorp Garage's data, which ImportIT makes"),
            entry("garage companion", "It needs a GitHub App, for which CompanionIT has a stand-in"),
            entry("\"args\": [\"mcp\"]", "McpServerIT starts it with the official clients"),
            entry("\"tls\"", "It needs a certificate, which TlsIT makes, and would listen beyond loopback"),
            entry("sudo ", "It changes the machine. ReleaseIT unpacks and runs a release"),
            entry("docker build", "It needs a Docker engine, which DockerIT uses if there is one"));

    static final List<String> SETTINGS = List.of("engines", "prices", "retention", "trustedProxies");

    /** Curl and the launcher, made to note each refusal, since a shell passes over some. */
    static final String PRELUDE = """
            set -euo pipefail
            noting() { "$@" || { echo "REFUSED with $?: $*" >&2; return 1; }; }
            curl() { noting command curl --fail-with-body "$@"; }
            garage() {
              noting "$JAVA" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xlog:disable \\
                -XX:SharedArchiveFile="$CLASSES" -jar "$JAR" "$@"
            }
            page() { echo "== $1"; git clone -q "$SHOP" ~/"$1"; cd ~/"$1"; }
            """;

    static final Pattern FENCE = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```");

    record Example(String page, String text) {}

    @AutoClose
    static final Server server = new Server();

    @AutoClose
    static final GitHost git = new GitHost();

    @AutoClose
    static final MockServer outside = new MockServer(
            exchange -> MockServer.reply(exchange, 200, "application/json", "{\"data\": [{\"id\": \"a-model\"}]}"));

    static String shop;
    static Api admin;

    @BeforeAll
    static void serveWithTheDocumentedSettings() throws Exception {
        shop = git.commit("shop", "total", "1\n", "data.csv", "a\n1\n", "sales.csv", "a\n1\n", "images", "");
        Path tools = Files.createDirectory(server.root.resolve("tools"));
        for (String tool : List.of("npm", "make")) { // The real npm would ask its registry for news.
            Files.writeString(tools.resolve(tool), "#!/bin/sh\n[ $1 != test ] || grep -q 2 total\n")
                    .toFile()
                    .setExecutable(true);
        }
        var shown = List.of(tools.toString());
        // The example of prices has this model, and `--max-cost` needs a price.
        var settings = Json.of("defaultModel", "gpt-5", "sandbox", Json.of("readOnlyPaths", shown, "path", shown));
        SETTINGS.stream().flatMap(DocsIT::json).forEach(example -> example.forEachEntry(settings::set));
        server.file("garage.json", settings.toString())
                .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + git.port() + ",127.0.0.1:" + outside.port())
                .env("GLORP_ENDPOINT", server.start().url());
        admin = server.admin();
    }

    @Test
    void theShellExamplesRunInOrder() {
        var fix = List.of(Step.bash("echo 2 > total"), Step.report("status: done"));
        var table = List.of(Task.write("planets.csv", "name,mass\nEarth,1\n"), Task.deliver("planets.csv"));
        var work = Map.of(
                "Fix the rounding of totals", fix,
                "Fix the failing tests", fix,
                "Add a --verbose flag", List.of(Step.bash("echo on > verbose")),
                "Compare SQLite WAL", List.of(Task.write("wal.md", "# WAL"), Task.deliver("wal.md")),
                "List the planets", table,
                "Sum these by month", table);
        // Last comes the page that gives the tenant a model which is not the scripted one.
        var examples = examples("sh").stream()
                .sorted(Comparator.comparing(example -> example.page().equals("models.md")))
                .toList();
        var script = new StringBuilder(PRELUDE);
        String page = "";
        for (var example : examples) {
            script.append(example.page().equals(page) ? "" : "page " + example.page() + "\n");
            script.append(example.text().replace("scripts/garage", "garage"));
            page = example.page();
        }
        String text = script.toString();
        for (var prompt : work.entrySet()) {
            String name = server.model().script(prompt.getValue().toArray(Step[]::new));
            text = text.replace(prompt.getKey(), name + " " + prompt.getKey());
        }
        var bash = server.launch().command("bash", "-c", text).redirectErrorStream(true);
        bash.environment()
                .putAll(Map.of(
                        "JAVA",
                        Server.JAVA,
                        "CLASSES",
                        ClassArchive.FILE.toString(),
                        "JAR",
                        Server.JAR.toString(),
                        "SHOP",
                        shop));
        bash.environment()
                .put("GLORP_API_KEY", admin.headers().get("Authorization").replace("Bearer ", ""));
        Wait.on(() -> Files.writeString(server.root.resolve(".gitconfig"), "[user]\nname = A\nemail = a@b.invalid\n"));

        var exit = Server.run(bash);

        assertThat(exit.code()).as(exit.out()).isZero();
        assertThat(exit.out())
                .doesNotContain("REFUSED")
                .contains("\"status\": \"completed\"", "\"success\"", "Earth,1");
    }

    @Test
    void theJsonExamplesAreAccepted() {
        var api = admin.tenant("reader");
        api.agent("Ada");
        for (var example : examples("json")) {
            var json = Json.MAPPER.readTree(example.text());
            if (json.has("job_id")) {
                assertThat(api.send("POST", "/jobs", example.text()).status()).isBetween(200, 202);
            } else if (json.has("workerDefault")) {
                assertThat(api.get("/policy").expect(200).toString().replace(".0", ""))
                        .isEqualTo(json.toString());
                api.send("PUT", "/policy", example.text()).expect(200);
            } else if (json.has("mcpServers")) {
                everyToolIsDescribed(api, json.at("/mcpServers/garage/url").asString());
            } else if (SETTINGS.stream().noneMatch(json::has)) {
                var template = json.isArray()
                        ? Json.of("mcp", json)
                        : json.has("rules") ? Json.of("box", Json.of("storage", Json.of("outputs", json))) : json;
                api.send("PUT", "/templates/example", template.toString()).expect(200);
            }
        }
    }

    @Test
    void everyExampleThatIsNotRunIsStillThere() {
        String all = pages().flatMap(page -> FENCE.matcher(read(page)).results())
                .map(block -> block.group(2))
                .collect(joining());

        assertThat(all).contains(NOT_RUN.keySet());
    }

    @Test
    void everyLinkLeadsSomewhereAndEveryPageIsInTheReadme() {
        var broken = new ArrayList<String>();
        pages().forEach(page -> Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)")
                .matcher(prose(page))
                .results()
                .filter(link -> {
                    Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                    return !Files.exists(target)
                            || !(link.group(2).isEmpty() || anchors(target).contains(link.group(2)));
                })
                .forEach(link -> broken.add(page.getFileName() + " " + link.group())));

        assertThat(broken).isEmpty();
        assertThat(read(Server.PROJECT.resolve("README.md")))
                .contains(pages().skip(1)
                        .map(page -> "(docs/" + page.getFileName())
                        .toList());
    }

    private static void everyToolIsDescribed(Api api, String url) {
        var exit = Server.run(server.launch()
                .command(
                        "curl",
                        "-sSf",
                        url,
                        "-HAuthorization: " + api.headers().get("Authorization"),
                        "--json",
                        "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"tools/list\"}"));
        assertThat(exit.code()).as(exit.err()).isZero();
        var names = Json.pluck(Json.MAPPER.readTree(exit.out()).at("/result/tools"), "/name");
        assertThat(read(Server.PROJECT.resolve("docs/mcp.md")))
                .contains(names.stream()
                        .map(name -> "`" + name.replace("glorp_", ""))
                        .toList());
    }

    /** Those that are run, with this test's addresses. Every outside host becomes a mock. */
    private static List<Example> examples(String language) {
        return blocks(language)
                .map(example -> new Example(
                        example.page(),
                        example.text()
                                .replaceAll("https?://(?!127\\.0\\.0\\.1:4271)[\\w.:-]+", outside.url())
                                .replace(outside.url() + "/acme/shop", shop)
                                .replace("http://127.0.0.1:4271", server.url())
                                .replace("/tmp/", server.root + "/")
                                .replace(
                                        "/srv/git/shop",
                                        git.root.resolve("shop").toString())))
                .toList();
    }

    private static Stream<JsonNode> json(String field) {
        return blocks("json")
                .map(example -> Json.MAPPER.readTree(example.text()))
                .filter(json -> json.has(field));
    }

    private static Stream<Example> blocks(String language) {
        return pages().flatMap(page -> FENCE.matcher(read(page))
                        .results()
                        .filter(block -> block.group(1).equals(language))
                        .map(block -> new Example(page.getFileName().toString(), block.group(2))))
                .filter(example -> NOT_RUN.keySet().stream().noneMatch(example.text()::contains));
    }

    /** As GitHub makes them. */
    private static List<String> anchors(Path page) {
        return Pattern.compile("(?m)^#+ (.*)")
                .matcher(prose(page))
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static Stream<Path> pages() {
        Path docs = Server.PROJECT.resolve("docs");
        return Stream.concat(
                Stream.of(Server.PROJECT.resolve("README.md")),
                Stream.of(docs.toFile().list((_, name) -> name.endsWith(".md")))
                        .sorted()
                        .map(docs::resolve));
    }

    private static String prose(Path page) {
        return FENCE.matcher(read(page)).replaceAll("");
    }

    private static String read(Path page) {
        return Wait.on(() -> Files.readString(page));
    }
}
