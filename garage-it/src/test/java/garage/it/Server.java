package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The packaged jar as a process of its own, on a free port, with a fresh data directory and a scripted model. */
final class Server implements AutoCloseable {
    static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();
    static final Path JAR = PROJECT.resolve("garage-server/target/garage.jar");
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    static final String PROVIDER_KEY = "sk-test-provider-key";

    private static final Pattern SERVING = Pattern.compile("is serving (\\S+)");

    record Exit(int code, String out, String err) {}

    final Path root = Wait.on(() -> Files.createTempDirectory("garage-it").toRealPath());
    final Map<String, String> environment = new HashMap<>();
    final List<String> program = ClassArchive.program();
    private final ScriptedModel model;
    private Process process;
    private String url;

    Server() {
        this(new ScriptedModel());
    }

    /** With another server's model, to go on with that one's conversations. */
    Server(ScriptedModel model) {
        this.model = model;
        environment.putAll(Map.of(
                "PATH",
                TestTools.prependToolchains("/usr/bin:/bin"),
                "LANG",
                "C.UTF-8",
                "HOME",
                root.toString(),
                "GLORP_GARAGE_TITLES",
                "off",
                "GLORP_DISABLE_CATALOG_REFRESH",
                "1",
                "OPENAI_API_KEY",
                PROVIDER_KEY));
        for (String provider :
                List.of("ANTHROPIC", "OPENAI", "OPENROUTER", "GEMINI", "GROQ", "MIMO", "GLM", "KIMI", "OLLAMA")) {
            environment.put(provider + "_BASE_URL", model.url());
        }
    }

    Server env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Writes a file in the data directory. */
    Server file(String name, String content) {
        Path file = data().resolve(name);
        Wait.on(() ->
                Files.writeString(Files.createDirectories(file.getParent()).resolve(file.getFileName()), content));
        return this;
    }

    Server template(String name, String document) {
        return file("templates/" + name + ".json", document);
    }

    Server start(String... flags) {
        return startAs("serve", flags);
    }

    Server startAs(String verb, String... flags) {
        if (verb.equals("serve")) {
            TestTools.addToolchainsToSettings(this);
        }
        var command =
                Stream.concat(Stream.of(verb, "--port", "0"), Stream.of(flags)).toArray(String[]::new);
        process = Wait.on(() -> launch(command)
                .redirectErrorStream(true)
                .redirectOutput(root.resolve("log").toFile())
                .start());
        url = Wait.forSome("the server to start", () -> {
            assertThat(process.isAlive()).as(this::log).isTrue();
            return SERVING.matcher(log()).results().findFirst().map(found -> found.group(1));
        });
        return this;
    }

    Exit cli(String... arguments) {
        return run(launch(arguments));
    }

    static Exit run(ProcessBuilder builder) {
        return Wait.on(() -> {
            var running = builder.start();
            try {
                var err = CompletableFuture.supplyAsync(
                        () -> Wait.on(running.getErrorStream()::readAllBytes), task -> new Thread(task).start());
                var out = CompletableFuture.supplyAsync(
                        () -> Wait.on(running.getInputStream()::readAllBytes), task -> new Thread(task).start());
                assertThat(running.waitFor(2, TimeUnit.MINUTES))
                        .as("%s ended", builder.command())
                        .isTrue();
                return new Exit(running.exitValue(), new String(out.get(), UTF_8), new String(err.get(), UTF_8));
            } finally {
                running.destroyForcibly();
            }
        });
    }

    /** Makes an admin key, which turns auth on. */
    Api admin() {
        return api().as(cli("keys", "add", "root", "--scopes", "admin").out().strip());
    }

    Api api() {
        return new Api(this, Map.of());
    }

    void crash() {
        process.destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM, and returns the exit code. */
    int terminate() {
        process.destroy();
        assertThat(Wait.on(() -> process.waitFor(10, TimeUnit.SECONDS)))
                .as("exited within 10 s of SIGTERM")
                .isTrue();
        return process.exitValue();
    }

    /** The server's descendants whose command line holds this text. */
    List<ProcessHandle> processes(String text) {
        return process.descendants()
                .filter(child -> child.info().commandLine().orElse("").contains(text))
                .toList();
    }

    /** The stored files that hold this text, the log among them. */
    List<Path> filesHolding(String text) {
        // A file may vanish while the server runs, which grep passes over.
        return run(new ProcessBuilder("grep", "-rlFs", "-D", "skip", "-e", text, root.toString()))
                .out()
                .lines()
                .map(Path::of)
                .filter(file -> !file.startsWith(data().resolve("run")))
                .toList();
    }

    Path data() {
        return root.resolve(".garage");
    }

    long pid() {
        return process.pid();
    }

    String url() {
        return url;
    }

    ScriptedModel model() {
        return model;
    }

    String log() {
        return Wait.on(() -> Files.readString(root.resolve("log")));
    }

    @Override
    public void close() {
        if (process != null) {
            crash();
        }
        model.close();
        String log = process == null ? "" : log();
        run(new ProcessBuilder("sh", "-c", "chmod -R u+rwX \"$0\"; rm -rf \"$0\"", root.toString()));
        assertThat(log).as("the log has no stack trace").doesNotContain("\tat ");
    }

    ProcessBuilder launch(String... arguments) {
        var builder = new ProcessBuilder(
                        Stream.concat(program.stream(), Stream.of(arguments)).toList())
                .directory(root.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder;
    }
}
