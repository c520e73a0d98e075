package garage.server.cli.verbs;

import garage.core.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** The verbs that look back: the ledger and the audit log. */
final class OversightVerbs {
    private OversightVerbs() {}

    static Group usage(String about) {
        return Group.of(
                """
                garage usage --by day --from 2030-01-01
                garage usage -n ns_acme --json | jq .totals.cost_usd
                garage usage --csv -o usage.csv
                """,
                Verb.doing(
                        "usage",
                        about + " A + after a cost means that some tokens had no price.",
                        OversightVerbs::usage,
                        Input.text("--by model|workspace|session|day|month", "by", "What a row is (default: model)."),
                        Input.text("--from DATE", "from", "A day (UTC) or a time."),
                        Input.text("--to DATE", "to", "The last day, or a time."),
                        Input.flag("--csv", "csv", "Print every model call as CSV."),
                        Input.text("-o|--output FILE", "output", "Save that CSV here.")));
    }

    static Group audit(String about) {
        return Group.of(
                """
                garage audit --limit 20
                garage audit -n ns_acme --ok false
                garage audit --actor seat:$project
                """,
                Listing.of(
                                "GET /audit?actor={actor}",
                                "entries",
                                Column.count("ID", "/id"),
                                Column.time("At", "/at"),
                                Column.prose("Actor", "/actor"),
                                Column.text("OK", "/ok"),
                                Column.text("Action", "/action"),
                                Column.text("Target", "/target"),
                                Column.prose("Detail", "/detail"))
                        .verb(
                                "audit",
                                about + " The latest comes first.",
                                Input.text(
                                        "--actor NAME", "actor", "Only this actor's: a key's name, or seat:PROJECT."),
                                Input.text(
                                        "--ok true|false",
                                        "where/ok",
                                        "Only what was done, or only what was refused.")));
    }

    private static int usage(Invocation call) throws IOException, InterruptedException {
        if (call.flag("csv") || call.values().has("output")) {
            return FileVerbs.fetch(call, "GET /usage.csv?from={from}&to={to}");
        }
        String by = call.values().path("by").asString("model");
        var usage = call.call("GET /usage?from={from}&to={to}&period=" + (by.equals("month") ? "month" : "day"));
        return call.show(usage, (_, _) -> {
            var rows = new ArrayList<JsonNode>();
            for (var row : usage.path(by.equals("day") || by.equals("month") ? "by_period" : "by_" + by)) {
                rows.add(Json.object().set("of", row).set("sum", row.has("totals") ? row.get("totals") : row));
            }
            rows.add(Json.object().put("total", "Total").set("sum", usage.path("totals")));
            new Table(
                            List.of(
                                    Column.text(by, "/total /of/label /of/period /of/session_id /of/name"),
                                    Column.count("Calls", "/sum/requests"),
                                    Column.count("Tokens in", "/sum/tokens_in"),
                                    Column.count("Tokens out", "/sum/tokens_out"),
                                    Column.count("Cache read", "/sum/tokens_cache_read"),
                                    Column.count("Cache write", "/sum/tokens_cache_write"),
                                    Column.cost("/sum")),
                            call.terminal())
                    .print(rows);
        });
    }
}
