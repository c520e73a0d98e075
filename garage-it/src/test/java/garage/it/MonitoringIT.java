package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Metrics and the request log. */
class MonitoringIT {
    @AutoClose
    final Server server = new Server();

    @Test
    void metricsCountFromTheStartAndNoLabelIsACallersWord() {
        var admin = server.file("garage.json", """
                {"prices": {"openai/secret-model": {"input": 10000, "output": 0}}}""").start().admin();
        var tenant = admin.tenant("secret-tenant");
        var session = tenant.session("sessionId", "secret-session", "model", "secret-model");
        session.run(Step.bash("true"), Step.call("secret_tool"));
        session.attempt(Step.refuse(401, "no", Map.of())).expect(502);
        tenant.get("/secret-path").refused(404, "not_found");
        tenant.send("SECRET", "/sessions", "").refused(405, "method_not_allowed");
        tenant.get("/metrics").refused(403, "forbidden");

        var reply = admin.get("/metrics");

        assertThat(reply.header("content-type")).startsWith("text/plain").contains("version=0.0.4");
        assertThat(reply.text())
                .doesNotContainIgnoringCase("secret")
                .contains("jvm_memory_used_bytes", "garage_disk_free_bytes{");
        assertThat(reply.text().lines())
                .contains(
                        "garage_http_request_duration_seconds_count{method=\"POST\",route=\"/sessions\",status=\"201\"} 1",
                        "garage_http_request_duration_seconds_bucket{method=\"OTHER\",route=\"(no route)\",status=\"405\",le=\"+Inf\"} 1",
                        "garage_model_call_duration_seconds_count{provider=\"openai\",purpose=\"turn\"} 3",
                        "garage_model_tokens_total{kind=\"input\",provider=\"openai\"} 300.0",
                        "garage_model_cost_usd_total{provider=\"openai\"} 3.0",
                        "garage_turns_total{failure=\"none\",outcome=\"ok\"} 1.0",
                        "garage_turns_total{failure=\"auth\",outcome=\"error\"} 1.0",
                        "garage_tool_calls_total{status=\"success\"} 1.0",
                        "garage_tool_calls_total{status=\"error\"} 1.0",
                        "garage_namespaces 2.0",
                        "garage_sessions 1.0",
                        "garage_sandboxes 1.0");

        session.start(Step.call("ask_text", "question", "Well?"));
        session.slot();
        assertThat(admin.get("/metrics").text().lines())
                .contains(
                        "garage_sessions_waiting 1.0",
                        "garage_model_tokens_total{kind=\"input\",provider=\"openai\"} 400.0");
        assertThat(server.log())
                .containsPattern(
                        "INFO request id=\\p{XDigit}{16} method=POST route=/sessions status=201 ms=[\\d.]+ client=127.0.0.1 target=secret-session namespace=ns_secret-tenant key_id=key_\\w+\n")
                .contains("method=GET route=\"(no route)\" status=404")
                .doesNotContain("route=/sessions/{id}/slots");
    }

    @Test
    void aJsonLogNamesEachRequestAndNeverAKeyWhereverItWasPut() {
        var admin = server.file("garage.json", """
                {"log": {"format": "json", "requests": "all"}, "metrics": "read"}""").start().admin();
        String key =
                server.cli("keys", "add", "reader", "--scopes", "read").out().strip();
        var session = admin.session();

        server.api().get("/metrics?api_key=" + key).expect(200);
        admin.tenant("acme").get("/metrics").refused(403, "forbidden");
        server.api().get("/sessions&api_key=" + key).expect(401);
        server.api().get("/sessions?apikey=" + key).expect(401);
        admin.get("/sessions/" + key).expect(404);
        admin.session("sessionId", key).get("");
        new Watcher(server.api(), session.route("/events?api_key=" + key), Watcher.Transport.SOCKET).close();
        String id = admin.with("X-Request-Id", "chosen").get(session.route("")).header("x-request-id");

        Wait.until("the line", () -> server.log().contains(id));
        assertThat(server.log()).doesNotContain("glsk_", "chosen");
        var lines = server.log().lines().map(Json.MAPPER::readTree).toList();
        assertThat(lines).anyMatch(line -> line.path("status").asInt(0) == 101);
        assertThat(lines)
                .filteredOn(line -> line.path("id").asString("").equals(id))
                .singleElement()
                .satisfies(line -> {
                    assertThat(line.propertyNames())
                            .containsExactly(
                                    "time",
                                    "level",
                                    "message",
                                    "id",
                                    "method",
                                    "route",
                                    "status",
                                    "ms",
                                    "client",
                                    "target",
                                    "namespace",
                                    "key_id");
                    assertThat(line.get("target").asString()).isEqualTo(session.id());
                });
    }
}
