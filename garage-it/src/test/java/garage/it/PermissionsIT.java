package garage.it;

import static garage.it.Step.bash;
import static garage.it.Step.call;
import static garage.it.Step.echo;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URLEncoder;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PermissionsIT {
    @AutoClose
    static final Server server = new Server().start();

    final Session session = server.api().session("permissionMode", "normal");

    @Test
    void anApprovalCoversThatCommandAloneUntilItIsRevoked() {
        String command = "echo 100% >> a/../log\necho";
        session.start(bash(command), bash(command), bash("echo other > other"));
        session.answer("action", "approve");
        assertThat(session.slot().at("/input/toolInput/command").asString()).isEqualTo("echo other > other");
        session.answer("allow", false);
        session.finished();

        assertThat(session.file("other")).doesNotExist();
        assertThat(Json.pluck(session.get("/permissions").get("permissions"), "/status"))
                .containsExactly("granted", "denied");
        server.api()
                .delete(session.route("/permissions/"
                        + URLEncoder.encode("bash:" + command, UTF_8).replace("+", "%20")))
                .expect(204);
        assertThat(Json.pluck(session.get("/permissions").get("permissions"), "/key"))
                .containsExactly("bash:echo other > other");
    }

    @Test
    void aDestructiveCommandIsConfirmedEveryTimeEvenWithAutoApprove() {
        session.write("keep", "");
        session.post("/messages", "text", session.prompt(bash("rm -f a"), bash("rm -f keep")), "auto_approve", true)
                .expect(202);

        assertThat(session.slot().at("/input/danger").asBoolean()).isTrue();
        session.answer("value", true);
        session.answer("value", "no");
        session.finished();

        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("success", "error");
        assertThat(session.file("keep")).exists();
        assertThat(session.get("/permissions").get("permissions")).isEmpty();
    }

    @Test
    void bypassAnswersNoQuestionAndRunsNoBlockedCommand() {
        session.post("/permission-mode", "mode", "bypass").expect(200);
        session.start(
                bash("touch ran; sudo true"),
                call("show_info", "message", "Note"),
                call("ask_confirm", "message", "Sure?"),
                echo());

        assertThat(session.slot().get("renderer").asString()).isEqualTo("confirm");
        session.answer("action", "deny");

        assertThat(session.finished().get("text").asString()).isEqualTo("no");
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("error", "success", "success");
        assertThat(session.file("ran")).doesNotExist();
    }

    @Test
    void aSlotTakesOneAnswerOfTheRightType() {
        session.start(call("ask_text", "question", "Name?"), echo());
        String route = "/slots/" + session.slot().get("slotId").asString();

        assertThat(session.post(route, "value", List.of()).refused(400, "bad_request"))
                .contains("`value`");
        session.post(route).refused(400, "bad_request");
        session.post(route, "action", "reject", "reason", "not now").expect(200);

        session.post(route, "value", "again").refused(404, "not_found");
        assertThat(session.finished().get("text").asString()).contains("not now");
        assertThat(Json.pluck(session.tools(), "/status")).containsExactly("error");
    }

    @Test
    void abortClosesAnOpenSlot() {
        session.start(call("write", "path", "a", "content", "a"));
        session.slot();

        session.post("/abort").expect(200);

        assertThat(session.get("/slots").get("slots")).isEmpty();
        assertThat(session.finished().get("outcome").asString()).isEqualTo("aborted");
        assertThat(session.run().get("text").asString()).isEqualTo("done");
        assertThat(session.file("a")).doesNotExist();
    }

    @Test
    void anEnginesSecondRequestInOneCallNeedsItsOwnAnswer() {
        try (var own = new Server()
                .file("garage.json", "{\"engines\": {\"asking\": {\"command\": \"bash engine\"}}}")
                .start()) {
            String profile = own.api().profile("providerId", "openai", "model", "m", "engine", "asking");
            var asking = own.api().session("profileId", profile, "permissionMode", "normal");
            asking.write("engine", """
                    take() { read -r line; id=$(grep -oP '"id":\\K[^,}]+' <<< "$line" | head -1); }
                    give() { echo '{"jsonrpc":"2.0","id":'$id',"result":'$1'}'; }
                    take; give '{"protocolVersion":1}'
                    take; give '{"sessionId":"s"}'
                    take
                    for n in 1 2; do
                      echo '{"jsonrpc":"2.0","id":90'$n',"method":"session/request_permission","params":{"sessionId":"s",'\\
                        '"toolCall":{"toolCallId":"c","title":"bash","kind":"execute","rawInput":{"command":"touch '$n'"}},'\\
                        '"options":[{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}}'
                      read -r answer; grep -oE 'yes|"no"' <<< "$answer" >> answers
                    done
                    give '{"stopReason":"end_turn"}'; read -r
                    """);
            asking.start();
            asking.answer("action", "approve");
            assertThat(asking.slot().at("/input/toolInput/command").asString()).isEqualTo("touch 2");
            asking.answer("action", "deny");
            asking.finished();
            assertThat(asking.read("answers")).isEqualTo("yes\n\"no\"\n");
        }
    }
}
