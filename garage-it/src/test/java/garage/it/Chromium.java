package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Scanner;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * Headless Chromium with one tab, spoken to in its DevTools protocol over a pipe. It calls home whatever its flags say,
 * so it has a network namespace of its own, in which the only thing to reach is {@link #ORIGIN}.
 */
final class Chromium implements AutoCloseable {
    static final String ORIGIN = "http://127.0.0.1:4271";

    private static final String LAUNCH = """
            socat TCP-LISTEN:4271,bind=127.0.0.1,fork,backlog=128,nodelay UNIX-CONNECT:relay > /dev/null &
            until grep -q :10AF /proc/net/tcp; do sleep 0.01; done
            chromium --headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update \
              --no-proxy-server --window-size=1280,900 --user-data-dir=profile --remote-debugging-pipe \
              $([ "$(id -u)" = 0 ] && echo --no-sandbox) about:blank 3<&0 4>&1 1>&2
            kill $!
            """;

    final Relay relay;
    final Path home;
    private final Process process;
    private final Consumer<JsonNode> listener;
    private final Map<Integer, CompletableFuture<JsonNode>> calls = new ConcurrentHashMap<>();
    private final AtomicInteger serial = new AtomicInteger();
    private String tab;

    /** @param listener is given each event */
    Chromium(Server server, Consumer<JsonNode> listener) {
        this.listener = listener;
        home = Wait.on(() -> Files.createDirectory(server.root.resolve("browser")));
        relay = new Relay(home.resolve("relay"), server);
        var builder = new ProcessBuilder(
                        "bwrap",
                        "--dev-bind",
                        "/",
                        "/",
                        "--unshare-net",
                        "--unshare-pid",
                        "--proc",
                        "/proc",
                        "sh",
                        "-c",
                        LAUNCH)
                .directory(home.toFile())
                .redirectError(home.resolve("log").toFile());
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().putAll(Map.of("HOME", home.toString(), "LANG", "C.UTF-8"));
        process = Wait.on(builder::start);
        Thread.ofPlatform().daemon().start(this::read);
        var target = call("Target.createTarget", "url", "about:blank").get("targetId");
        tab = call("Target.attachToTarget", "targetId", target, "flatten", true)
                .get("sessionId")
                .asString();
    }

    static boolean isInstalled() {
        return Server.run(new ProcessBuilder("sh", "-c", "command -v chromium && command -v socat"))
                        .code()
                == 0;
    }

    /** The params are name, value, name, value… A refusal comes back as a missing node. */
    JsonNode call(String method, Object... params) {
        int id = serial.incrementAndGet();
        var reply = new CompletableFuture<JsonNode>();
        calls.put(id, reply);
        var message = Json.of("id", id, "method", method, "params", Json.of(params));
        if (tab != null) {
            message.put("sessionId", tab);
        }
        return Wait.on(() -> {
            process.getOutputStream().write((message + "\0").getBytes(UTF_8));
            process.getOutputStream().flush();
            return reply.get(1, TimeUnit.MINUTES).path("result");
        });
    }

    /** Chromium leaves when its pipe is closed, and the namespace goes with it. */
    @Override
    public void close() throws IOException {
        var all = process.descendants().toList();
        process.getOutputStream().close();
        if (!Wait.on(() -> process.waitFor(5, TimeUnit.SECONDS))) {
            all.forEach(ProcessHandle::destroyForcibly);
        }
        relay.close();
    }

    private void read() {
        try (var messages = new Scanner(process.getInputStream(), UTF_8).useDelimiter("\0")) {
            messages.tokens().map(Json.MAPPER::readTree).forEach(message -> {
                if (message.has("id")) {
                    calls.remove(message.get("id").asInt()).complete(message);
                } else {
                    listener.accept(message);
                }
            });
        }
        for (var call : calls.values()) {
            call.completeExceptionally(
                    new AssertionError("Chromium has ended: " + Wait.on(() -> Files.readString(home.resolve("log")))));
        }
    }
}
