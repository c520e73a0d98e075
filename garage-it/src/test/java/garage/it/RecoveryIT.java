package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static garage.it.Step.say;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecoveryIT {
    @AutoClose
    final Server server = new Server().start();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTenantsTurnAndQueueResumeUnaskedAndNoCommandRunsTwice(boolean crash) {
        var session = server.admin().tenant("acme").session();
        session.start(
                Step.together(bash("echo first >> log; touch started; sleep 3201"), bash("echo second >> log")),
                echo());
        session.start(bash("echo queued >> log; touch ended"));
        session.awaitFile("started");
        var sandbox = server.processes("");

        if (crash) {
            server.crash();
        } else {
            assertThat(server.terminate()).isZero();
        }
        Wait.until(
                "the sandbox to die with the server",
                () -> sandbox.stream()
                        .allMatch(process -> process.info().command().isEmpty()));
        server.start();

        session.awaitFile("ended");
        session.finished();
        assertThat(session.read("log")).isEqualTo("first\nsecond\nqueued\n");
        assertThat(session.tools().getFirst().get("output").asString()).contains("interrupted", "may have partly run");
    }

    @Test
    void openQuestionsStayOpenAndAreAnsweredOnce() {
        var asking = server.api().session();
        var gated = server.api().session("permissionMode", "normal");
        asking.start(call("ask_text", "question", "Colour?"), echo());
        gated.start(bash("rm -f nothing; echo ran >> log"));
        gated.answer("action", "approve");
        var slots = List.of(asking.slot(), gated.slot());

        server.crash();
        server.start();

        assertThat(List.of(asking.slot(), gated.slot())).isEqualTo(slots);
        asking.answer("value", "vermilion");
        gated.answer("action", "approve");
        assertThat(asking.finished().get("text").asString()).isEqualTo("vermilion");
        gated.finished();
        assertThat(gated.read("log")).isEqualTo("ran\n");
        assertThat(gated.tools()).hasSize(1);
    }

    @Test
    void whatWasAcknowledgedSurvivesEvenIfTheDataDirectoryMoves() throws IOException {
        var repeating = server.api().with("Idempotency-Key", "once");
        var created = repeating.post("/sessions").expect(201);
        var aborted = server.api().session();
        aborted.upload("kept.txt", "kept").expect(201);
        aborted.post("/permission-mode", "mode", "auto").expect(200);
        aborted.start(bash("touch started; sleep 3202"), bash("touch resumed"));
        aborted.awaitFile("started");
        aborted.post("/abort").expect(200);
        var deleted = server.api().session();
        server.api().delete(deleted.route("")).expect(204);
        var history = aborted.get("/history");

        server.crash();
        Path moved = Files.move(server.data(), server.root.resolve("moved?to #1%20"));
        server.env("GLORP_DATA_DIR", moved.toString()).start();

        assertThat(repeating.post("/sessions").expect(201)).isEqualTo(created);
        assertThat(server.api().get("/sessions").expect(200).get("total").asInt())
                .isEqualTo(2);
        assertThat(aborted.finished().get("outcome").asString()).isEqualTo("aborted");
        assertThat(aborted.get("/history")).isEqualTo(history);
        assertThat(aborted.get("").get("permission_mode").asString()).isEqualTo("auto");
        assertThat(aborted.sh("cat '" + moved + "/workspaces/default/" + aborted.id() + "/uploads/kept.txt'"))
                .startsWith("kept");
    }

    @Test
    void aDamagedNamespaceLeavesTheOthersServingAndCanBeDeleted() throws IOException {
        var admin = server.admin();
        var damaged = admin.tenant("damaged");
        var sound = admin.tenant("sound");
        server.terminate();
        Files.writeString(server.data().resolve("namespaces/ns_damaged/garage.db"), "not a database".repeat(1000));
        server.start();

        damaged.get("/sessions").refused(503, "unavailable");
        assertThat(sound.session().run().get("text").asString()).isEqualTo("done");
        assertThat(admin.get("/namespaces").expect(200).get("total").asInt()).isEqualTo(3);
        admin.delete("/namespaces/ns_damaged?data=true").expect(200);
        damaged.get("/sessions").refused(401, "unauthorized");
    }

    @Test
    void aTurnOnASessionsOwnKeyDoesNotResumeOnTheServers() {
        var session = server.api().session("credentials", Json.of("provider", "openai", "apiKey", "sk-own-key-4321"));
        String prompt = session.prompt(bash("touch started; sleep 3203"));
        session.post("/messages", "text", prompt).expect(202);
        session.awaitFile("started");

        server.crash();
        server.start();

        assertThat(session.finished().get("error").asString()).contains("credentials");
        assertThat(server.model().requests(prompt)).hasSize(1);
        server.api().delete(session.route("/credentials")).expect(204);
        assertThat(session.get("").get("state").asString()).isEqualTo("idle");
        assertThat(session.run(say("back")).get("text").asString()).isEqualTo("back");
    }

    @Test
    void aCallerWhoIsWaitingAtShutdownIsToldAndTheTurnGoesOn() {
        var session = server.api().session();
        String prompt =
                session.prompt(Step.attempts(new Step.Held(new CountDownLatch(1), say("never")), say("resumed")));
        var waiting = Wait.inBackground(() -> session.post("/messages", "text", prompt, "wait", true));
        Wait.until("the model call", () -> !server.model().requests(prompt).isEmpty());

        assertThat(server.terminate()).isZero();

        waiting.join().refused(503, "unavailable");
        server.start();
        assertThat(session.finished().get("text").asString()).isEqualTo("resumed");
    }
}
