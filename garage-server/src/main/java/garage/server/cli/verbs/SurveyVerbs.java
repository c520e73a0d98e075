package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.table;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.Garage;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The verbs that look across a namespace, or at the server itself. */
final class SurveyVerbs {
    private SurveyVerbs() {}

    static Group search(String about) {
        return Group.of(
                """
                garage search "left-pad" --agent ada
                garage search deploy --role user --since 2030-01-01 --limit 10
                """,
                Verb.doing(
                        "search",
                        about + " The latest comes first.",
                        SurveyVerbs::search,
                        Input.text("TEXT", "q", "Three characters or more, in any letter case."),
                        Input.text("--agent AGENT", "agent", "Only in this agent's session."),
                        Input.text("--session ID", "session", "Or only in this one."),
                        Input.text("--role user|assistant", "role", "Only what this side said."),
                        Input.text("--since DATE", "since", "A day (UTC), or a time with its zone."),
                        Input.text("--until DATE", "until", "The last day, or a time."),
                        Input.whole("--limit N", "limit", "Up to 500 (default: 50).")));
    }

    static Group digest(String about) {
        return Group.of("""
                garage digest
                garage digest --json | jq .usage.cost_usd
                """, Verb.of("digest", about, "GET /digest", SurveyVerbs::digest));
    }

    static Group compat(String about) {
        return Group.of(
                """
                garage compat --endpoint https://garage.example
                garage compat --json | jq .missing
                """, Verb.doing("compat", about + " A difference is told, and is no failure.", SurveyVerbs::compat));
    }

    private static int search(Invocation call) {
        putMillis(call, "since", LocalTime.MIN);
        putMillis(call, "until", LocalTime.MAX);
        return call.show(
                call.call(
                        "GET /search?q={q}&agent={agent}&session={session}&role={role}&sinceMs={since}&untilMs={until}&limit={limit}"),
                table(
                        "/results",
                        Column.time("At", "/timestampMs"),
                        Column.text("Session", "/sessionId"),
                        Column.text("Role", "/role"),
                        Column.text("Said", "/snippet")));
    }

    /** @param ofDay the time that a bare day stands for */
    private static void putMillis(Invocation call, String key, LocalTime ofDay) {
        if (call.values().has(key)) {
            String text = call.text(key).strip().replace(' ', 'T');
            try {
                var time = text.contains("T")
                        ? OffsetDateTime.parse(text)
                        : LocalDate.parse(text).atTime(ofDay).atOffset(ZoneOffset.UTC);
                call.values().put(key, Math.max(0, time.toInstant().toEpochMilli()));
            } catch (DateTimeException | ArithmeticException e) {
                throw GarageException.invalid("--" + key
                        + " must be a day or a time with its zone, such as 2030-01-31 or 2030-01-31T12:00:00Z");
            }
        }
    }

    private static void digest(JsonNode digest, Invocation call) {
        card(
                        Column.text("Version", "/version"),
                        Column.text("Namespace", "/namespace"),
                        Column.text("Model", "/defaultModel"),
                        Column.count("Sessions", "/sessions"),
                        Column.count("Rooms", "/rooms"),
                        Column.cost("/usage"))
                .show(digest, call);
        section(
                call,
                digest.path("agents").valueStream(),
                Column.text("Agent", "/name"),
                Column.text("State", "/state"),
                Column.count("Facts", "/memories"),
                Column.count("Messages", "/messages"),
                Column.count("Tokens", "/tokens"));
        section(
                call,
                digest.path("automations").valueStream(),
                Column.prose("Automation", "/name"),
                Column.text("On", "/isEnabled"),
                Column.time("Last", "/lastRunAt"),
                Column.time("Next", "/nextRunAt"));
        section(
                call,
                digest.path("listeners")
                        .valueStream()
                        .filter(listener -> listener.path("isConnected").asBoolean(false)
                                || listener.path("neededByCount").asInt(0) > 0),
                Column.text("Listener", "/platform"),
                Column.text("Connected", "/isConnected"),
                Column.count("Needed by", "/neededByCount"));
    }

    private static void section(Invocation call, Stream<JsonNode> items, Column... columns) {
        var rows = items.toList();
        if (!rows.isEmpty()) {
            call.terminal().result("");
            new Table(List.of(columns), call.terminal()).print(rows);
        }
    }

    private static int compat(Invocation call) {
        var server = call.call("GET /version");
        String version = server.path("version").asString("");
        var served = server.path("capabilities")
                .valueStream()
                .map(name -> name.asString(""))
                .toList();
        var report = Json.object()
                .put("client", Garage.VERSION)
                .put("server", version)
                .put("status", version.equals(Garage.VERSION) ? "match" : "mismatch");
        served.forEach(report.putArray("capabilities")::add);
        Garage.CAPABILITIES.stream().filter(name -> !served.contains(name)).forEach(report.putArray("missing")::add);
        served.stream().filter(name -> !Garage.CAPABILITIES.contains(name)).forEach(report.putArray("extra")::add);
        return call.show(
                report,
                card(
                        Column.text("Client", "/client"),
                        Column.text("Server", "/server"),
                        Column.text("Versions", "/status"),
                        Column.text("It serves", "/capabilities"),
                        Column.text("It lacks", "/missing"),
                        Column.text("Unknown here", "/extra")));
    }
}
