package garage.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What a caller can do never exceeds, or outlasts, its credential. */
class AuthorityIT {
    @AutoClose
    static final Server server = new Server().start();

    static final Api root = server.admin();

    @Test
    void onlyAnAdminCanLoosenTheRuleOfAnAdmin() {
        var member = root.tenant("rules");
        var admin = root.with("X-Glorp-Namespace", "ns_rules");
        String project = "/workspaces/"
                + member.post("/workspaces").expect(201).get("id").asString();
        String rule = "/rules/"
                + writeRule(admin, "", "Bash(git push:*)", "ask")
                        .expect(200)
                        .at("/rule/id")
                        .asString();

        member.delete(rule).refused(403, "forbidden");
        writeRule(member, "", "Bash(git push:*)", "allow").refused(403, "forbidden");
        writeRule(member, project, "Bash(git push:*)", "allow").refused(403, "forbidden");
        writeRule(member, project, "Bash", "allow").expect(200);
        assertThat(checkPush(member, project))
                .as("a wider project rule does not hide it")
                .isEqualTo("ask");
        writeRule(member, "", "Bash(git push:*)", "never").expect(200);
        member.delete(rule).refused(403, "forbidden");

        writeRule(admin, project, "Bash(git push origin:*)", "allow").expect(200);
        assertThat(checkPush(member, project)).isEqualTo("allow");
        admin.delete(rule).expect(204);
        writeRule(admin, project, "Edit", "never").expect(200);
        member.delete(project).refused(403, "forbidden");
    }

    @Test
    void onlyAnAdminCanRaiseThePolicyCeilingOfAnAdmin() {
        var member = root.tenant("ceiling");
        var admin = root.with("X-Glorp-Namespace", "ns_ceiling");
        String project = "/workspaces/"
                + member.post("/workspaces").expect(201).get("id").asString();
        var offline = Map.of("network", false);
        admin.put("/policy", "ceiling", offline, "workerDefault", offline).expect(200);

        member.put("/policy", "ceiling", offline, "workerDefault", offline, "limits", Map.of("maxWorkers", 1))
                .expect(200);
        member.put("/policy", "ceiling", Map.of("network", true)).refused(403, "forbidden");
        member.put(project + "/policy", "ceiling", Map.of("network", true)).refused(403, "forbidden");

        admin.delete("/policy").expect(204);
        member.put("/policy", "ceiling", Map.of("network", true)).expect(200);
    }

    @Test
    void theAutomationsOfARevokedKeyArePaused() {
        var member = root.tenant("schedules");
        var key = root.post("/namespaces/ns_schedules/keys", "name", "leaver")
                .expect(201)
                .get("data");
        var leaver = root.as(key.get("key").asString());
        var agent = member.agent("ada");
        String route = "/automations/"
                + createAutomation(leaver, Instant.now().plusSeconds(3600))
                        .get("id")
                        .asString();
        member.patch(route, "name", "renamed").expect(200);
        var dueAt = Instant.now().plusSeconds(8);
        String due = "/automations/" + createAutomation(leaver, dueAt).get("id").asString();
        root.delete("/keys/" + key.get("id").asString()).expect(200);
        assumeTrue(Instant.now().isBefore(dueAt), "the key must be revoked before the automation is due");
        String later = "/automations/"
                + createAutomation(member, dueAt.plusSeconds(5)).get("id").asString();

        Wait.until(
                "the valid key's automation to fire",
                () -> !member.get(later).expect(200).get("runs").isEmpty());

        assertThat(member.get(due).expect(200).get("runs")).isEmpty();
        assertThat(agent.get("/history").get("turns").toString()).containsOnlyOnce("has fired");
        var paused = member.get("/automations").expect(200).at("/automations/0");
        assertThat(paused.get("isEnabled").asBoolean()).isFalse();
        assertThat(paused.get("pausedReason").asString()).contains(key.get("id").asString(), "revoked");
        var enabled = member.patch(route, "isEnabled", true).expect(200);
        assertThat(enabled.has("pausedReason")).isFalse();
        assertThat(member.get(route).expect(200).get("isEnabled").asBoolean()).isTrue();
    }

    private static JsonNode createAutomation(Api caller, Instant at) {
        var trigger = Map.of("type", "once", "at", at.toString());
        return caller.post("/automations", "agentId", "ada", "name", "job", "prompt", "Look", "trigger", trigger)
                .expect(201);
    }

    private static Reply writeRule(Api caller, String project, String match, String setting) {
        return caller.post(project + "/rules", "match", match, "setting", setting);
    }

    private static String checkPush(Api caller, String project) {
        return caller.get(project + "/rules/check?subject=git+push+origin+main")
                .expect(200)
                .get("setting")
                .asString();
    }
}
