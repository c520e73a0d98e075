package garage.core.engine;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.model.Image;
import garage.core.sandbox.Sandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A conversation with a coding CLI in a sandbox, over version 1 of the Agent Client Protocol. It takes one prompt at a
 * time; any thread may close it. The engine is not trusted, and only its sandbox confines one that does not ask.
 */
public final class AcpSession implements AutoCloseable {
    private static final int PROTOCOL_VERSION = 1;
    private static final Connection.Handler DEAF = new Connection.Handler() {};

    public enum Stop {
        END_TURN,
        MAX_TOKENS,
        MAX_TURN_REQUESTS,
        REFUSAL,
        CANCELLED
    }

    public enum Kind {
        READ,
        EDIT,
        DELETE,
        MOVE,
        SEARCH,
        EXECUTE,
        THINK,
        FETCH,
        SWITCH_MODE,
        OTHER;

        public boolean changesFiles() {
            return this == EDIT || this == DELETE || this == MOVE;
        }
    }

    /**
     * @param id the engine's, which may come again once the call has finished
     * @param input an object, with {@code command} for an execution, {@code path} for a file and {@code paths} for
     *     several, where the engine tells them
     */
    public record Call(String id, String name, Kind kind, JsonNode input) {}

    /** @param status pending, in_progress or completed */
    public record PlanItem(String content, String status) {}

    /** Called in order, on the thread that prompts. The engine waits for a slow one. */
    public interface Listener {
        void text(String delta);

        void thought(String delta);

        void plan(List<PlanItem> items);

        /** Once for each call, before {@link #permits} and {@link #finished}. */
        void started(Call call);

        /** Holds for this once. An engine may ask more than once for a call, or not at all. */
        boolean permits(Call call) throws InterruptedException;

        /** Once for each started call, however the prompt ends. */
        void finished(Call call, boolean ok, String output);
    }

    /** How long an engine may take over each step of starting, and to stop after a cancel. */
    record Patience(Duration start, Duration cancel) {
        static final Patience USUAL = new Patience(Duration.ofSeconds(60), Duration.ofSeconds(10));
    }

    private final Connection connection;
    private final Patience patience;
    private final boolean takesImages;
    private final boolean resumed;
    private final String id;

    private AcpSession(Connection connection, Patience patience, JsonNode abilities, String id, boolean resumed) {
        this.connection = connection;
        this.patience = patience;
        this.id = id;
        this.resumed = resumed;
        takesImages = abilities.at("/promptCapabilities/image").asBoolean(false);
    }

    /** Starts the engine, and takes up the earlier session if it can. */
    public static AcpSession open(Sandbox sandbox, EngineSpec spec, ModelAccess access, @Nullable String earlierId)
            throws InterruptedException {
        return open(sandbox, spec, access, earlierId, Patience.USUAL);
    }

    static AcpSession open(
            Sandbox sandbox, EngineSpec spec, ModelAccess access, @Nullable String earlierId, Patience patience)
            throws InterruptedException {
        var workspace = Path.of(sandbox.files().shown());
        String cwd = workspace.toString();
        var connection =
                new Connection(sandbox.attach(spec.command(), spec.environment(access, workspace)), access.token());
        try {
            var abilities = initialize(connection, patience);
            if (earlierId != null && resume(connection, patience, abilities, earlierId, cwd)) {
                return new AcpSession(connection, patience, abilities, earlierId, true);
            }
            if (earlierId != null && !connection.isOpen()) { // Or a session that kills it would do so for ever.
                connection.close();
                return open(sandbox, spec, access, null, patience);
            }
            String id = connection
                    .request("session/new", Map.of("cwd", cwd, "mcpServers", List.of()), patience.start(), DEAF)
                    .path("sessionId")
                    .asString("");
            if (id.isEmpty() || id.length() > Connection.MAX_ID_LENGTH) {
                throw new GarageException(UNAVAILABLE, "The engine gave its new session no usable id");
            }
            return new AcpSession(connection, patience, abilities, id, false);
        } catch (InterruptedException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    public String id() {
        return id;
    }

    /** Whether the engine remembers the earlier session. */
    public boolean resumed() {
        return resumed;
    }

    public boolean isAlive() {
        return connection.isOpen();
    }

    /**
     * Runs a turn, for as long as it takes. An interrupt cancels it, as does an exception from the listener, and the
     * session can then take another prompt.
     */
    public Stop prompt(String text, List<Image> images, Listener listener) throws InterruptedException {
        if (!images.isEmpty() && !takesImages) {
            throw GarageException.invalid("This engine does not take images");
        }
        var blocks = new ArrayList<Map<String, String>>();
        blocks.add(Map.of("type", "text", "text", text));
        images.forEach(
                image -> blocks.add(Map.of("type", "image", "data", image.data(), "mimeType", image.mediaType())));
        connection.settle(patience.cancel());
        var turn = new Turn(id, listener, () -> connection.tell("session/cancel", Map.of("sessionId", id)));
        try {
            var result = connection.request("session/prompt", Map.of("sessionId", id, "prompt", blocks), null, turn);
            return Json.constant(Stop.class, result.path("stopReason").asString(""))
                    .orElse(Stop.END_TURN);
        } finally {
            turn.end();
        }
    }

    /** Kills the engine, without waiting. Commands that it detached go on until the sandbox is stopped. */
    @Override
    public void close() {
        connection.close();
    }

    /** Returns what the engine can do. */
    private static JsonNode initialize(Connection connection, Patience patience) throws InterruptedException {
        var offered = Map.of("fs", Map.of("readTextFile", false, "writeTextFile", false), "terminal", false);
        var result = connection.request(
                "initialize",
                Map.of("protocolVersion", PROTOCOL_VERSION, "clientCapabilities", offered),
                patience.start(),
                DEAF);
        if (result.path("protocolVersion").asInt(0) != PROTOCOL_VERSION) {
            throw new GarageException(UNAVAILABLE, "The engine does not speak version 1 of ACP. Install one that does");
        }
        return result.path("agentCapabilities");
    }

    private static boolean resume(Connection connection, Patience patience, JsonNode abilities, String id, String cwd)
            throws InterruptedException {
        // Loading does the same, but replays the whole history first.
        boolean canResume = abilities.at("/sessionCapabilities/resume").isObject();
        if (!canResume && !abilities.path("loadSession").asBoolean(false)) {
            return false;
        }
        try {
            connection.request(
                    canResume ? "session/resume" : "session/load",
                    Map.of("sessionId", id, "cwd", cwd, "mcpServers", List.of()),
                    patience.start(),
                    DEAF);
            return true;
        } catch (GarageException e) {
            return false;
        }
    }
}
