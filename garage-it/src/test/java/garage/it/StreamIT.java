package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class StreamIT {
    @AutoClose
    static final Server server = new Server().start();

    final Session session = server.api().session();

    @ParameterizedTest
    @EnumSource
    void aTurnIsStreamedInOrder(Watcher.Transport transport) {
        try (var watcher = new Watcher(session, transport, "")) {
            watcher.await("agent_roster");
            session.run(bash("true"), say("Hel", "lo \ud83d", "\ude00"));
            watcher.await("agent_roster", 2);

            var types = Json.pluck(watcher.frames(), "/event/type");
            assertThat(String.join(" ", types).replaceAll("(text_delta )+", "text_delta "))
                    .isEqualTo(
                            "session_hydrate busy agent_roster queue_depth queue_depth busy turn stats tool_started tool_finished"
                                    + " text_delta text_clear turn stats busy stats agent_roster");
            assertThat(Json.pluck(watcher.frames(), "/seq"))
                    .isEqualTo(IntStream.rangeClosed(1, types.size())
                            .mapToObj(String::valueOf)
                            .toList());
            assertThat(watcher.await("turn", 2).at("/turn/text").asString()).isEqualTo("Hello 😀");
            assertThat(String.join("", Json.pluck(watcher.events("text_delta"), "/text")))
                    .isEqualTo("Hello 😀");
        }
    }

    @ParameterizedTest
    @EnumSource
    void fromAnyCursorTheRestFollowsWithNoGapOrRepeat(Watcher.Transport transport) {
        try (var whole = new Watcher(session)) {
            whole.await("agent_roster");
            session.run(bash("true"), say("one"));
            whole.await("agent_roster", 2);
            var resumed = stored(whole).stream()
                    .map(frame -> frame.get("cursor").asString())
                    .map(cursor -> transport == Watcher.Transport.SSE
                            ? new Watcher(
                                    session.by(session.api().with("Last-Event-ID", cursor)), transport, "?after=0")
                            : new Watcher(session, transport, "?after=" + cursor))
                    .toList();

            session.run(say("two"));
            whole.await("agent_roster", 3);

            var all = stored(whole);
            assertThat(all)
                    .extracting(frame -> frame.get("cursor").asLong())
                    .isSorted()
                    .doesNotHaveDuplicates();
            for (int at = 0; at < resumed.size(); at++) {
                try (var watcher = resumed.get(at)) {
                    var rest = all.subList(at + 1, all.size());
                    Wait.until("the rest", () -> stored(watcher).size() >= rest.size());
                    assertThat(stored(watcher)).isEqualTo(rest);
                }
            }
        }
        server.api().get(session.route("/events?after=99999")).refused(400, "bad_request");
    }

    @Test
    void aLateWatcherGetsTheDraftAndIsToldOfASilentModelAndARetry() {
        var gate = new CountDownLatch(1);
        try (var early = new Watcher(session)) {
            session.start(Step.attempts(
                    new Step.Raw(200, Map.of(), ScriptedModel.chunk("content", "half"), gate), say("whole")));
            early.await("text_delta");
            try (var late = new Watcher(session)) {
                assertThat(late.await("text_delta").get("text").asString()).isEqualTo("half");
                assertThat(late.await("model_status").get("state").asString()).isEqualTo("waiting");

                gate.countDown();

                assertThat(late.await("turn").at("/turn/text").asString()).isEqualTo("whole");
                assertThat(Json.pluck(late.frames(), "/event/type"))
                        .containsSubsequence("text_delta", "text_clear", "model_retry", "text_delta", "turn");
            }
        }
    }

    @Test
    void aSocketDrivesTheSessionAndHearsOfRefusals() {
        try (var watcher = new Watcher(session)) {
            watcher.sendText("{not json");
            watcher.send("type", "set_permission_mode", "mode", "normal");
            watcher.send(
                    "type",
                    "send_message",
                    "text",
                    session.prompt(
                            bash("touch a"),
                            call("ask_text", "question", "One?"),
                            call("ask_text", "question", "Two?")));
            watcher.send(
                    "type",
                    "resolve_permission",
                    "slot_id",
                    watcher.await("display_slot_pushed").at("/slot/slotId"),
                    "allow",
                    true);
            watcher.send(
                    "type",
                    "resolve_slot",
                    "slot_id",
                    watcher.await("display_slot_pushed", 2).at("/slot/slotId"),
                    "value",
                    "yes");
            watcher.send(
                    "type",
                    "reject_slot",
                    "slot_id",
                    watcher.await("display_slot_pushed", 3).at("/slot/slotId"));
            watcher.send("type", "resolve_slot", "slot_id", "unknown", "value", "x");

            assertThat(watcher.await("command_refused").get("error").asString()).isEqualTo("not_found");
            session.finished();
            assertThat(Json.pluck(session.tools(), "/status")).containsExactly("success", "success", "error");

            server.api().delete(session.route("")).expect(204);
            assertThat(watcher.closed.join()).isEqualTo(1000);
        }
    }

    @Test
    void anOversizedFrameClosesOnlyItsSocket() {
        try (var watcher = new Watcher(session)) {
            watcher.sendText("x".repeat((8 << 20) + 1));
            assertThat(watcher.closed.join()).isEqualTo(1009);
        }
        assertThat(session.run().get("text").asString()).isEqualTo("done");
    }

    @Test
    void aReaderThatNeverReadsIsCutOffWithoutAGapAndHoldsNothingUp() throws IOException {
        var address = URI.create(server.url());
        try (var socket = new Socket(InetAddress.getLoopbackAddress(), address.getPort())) {
            socket.getOutputStream()
                    .write(("GET " + session.route("/events") + " HTTP/1.0\r\nHost: localhost\r\n\r\n")
                            .getBytes(UTF_8));
            Wait.until(
                    "the watcher",
                    () -> session.get("").get("connected_clients").asInt() == 1);
            var words = say("x".repeat(2 << 20));
            IntStream.range(0, 6).forEach(_ -> session.run(words));

            long finishedTurns = new String(socket.getInputStream().readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> line.contains("\"kind\":\"agent\""))
                    .count();

            assertThat(finishedTurns).isLessThan(6);
            Wait.until(
                    "the watcher to go",
                    () -> session.get("").get("connected_clients").asInt() == 0);
        }
    }

    private static List<JsonNode> stored(Watcher watcher) {
        return watcher.frames().stream()
                .filter(frame -> frame.has("cursor"))
                .<JsonNode>map(frame -> Json.of("cursor", frame.get("cursor"), "event", frame.get("event")))
                .toList();
    }
}
