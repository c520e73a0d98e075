package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

import garage.core.GarageException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** All need an admin key. */
final class NamespaceVerbs {
    private static final Input ID = Input.text("ID", "id", "The namespace's id.");

    private static final String EXAMPLES = """
            garage namespaces create Acme
            key=$(garage namespaces add-key ns_acme ci)
            garage namespaces limits ns_acme --max-cost 50 --period month
            garage namespaces list
            garage namespaces show ns_acme
            garage namespaces keys ns_acme
            garage namespaces revoke-key $key_id
            garage namespaces limits ns_acme --lift max_cost_usd
            garage namespaces grants ns_acme > grants.json
            garage namespaces grants ns_acme grants.json
            garage namespaces delete ns_acme --data
            """;

    private NamespaceVerbs() {}

    static Group group() {
        Column[] facts = {
            Column.text("ID", "/id"),
            Column.count("Sessions", "/session_count"),
            Column.count("Tokens in", "/tokens_in"),
            Column.count("Tokens out", "/tokens_out"),
            Column.cost(""),
            Column.time("Created", "/created_at"),
            Column.prose("Name", "/name")
        };
        return Group.of(
                EXAMPLES,
                Verb.of("list", "List the namespaces.", "GET /namespaces", table("/namespaces", facts)),
                Verb.of("show", "Show a namespace.", "GET /namespaces/{id}", card(facts), ID),
                Verb.of(
                        "create",
                        "Create a namespace, and print its id.",
                        "POST /namespaces",
                        value("/id"),
                        Input.text("NAME", "name", "A name for people."),
                        Input.text("--slug SLUG", "slug", "What its id is made from (default: the name).")),
                Verb.of(
                        "keys",
                        "List its keys.",
                        "GET /namespaces/{id}/keys",
                        table(
                                "",
                                Column.text("ID", "/id"),
                                Column.text("Prefix", "/keyPrefix"),
                                Column.text("Scopes", "/scopes"),
                                Column.time("Last used", "/lastUsed"),
                                Column.time("Expires", "/expiresAt"),
                                Column.text("Revoked", "/revoked"),
                                Column.prose("Name", "/name")),
                        ID),
                Verb.of(
                        "add-key",
                        "Make a key for it, and print that. It is never shown again.",
                        "POST /namespaces/{id}/keys",
                        value("/key"),
                        ID,
                        Input.text("NAME", "name", "What the key is for."),
                        Input.list("--scope read|run", "scopes", "What it may do (default: both)."),
                        Input.text("--expires TIME", "expires_at", "Such as 2030-01-31T12:00:00Z.")),
                Verb.of(
                        "revoke-key",
                        "Revoke a key.",
                        "DELETE /keys/{id}",
                        says("Revoked {id}."),
                        Input.text("ID", "id", "The key's id.")),
                Verb.doing(
                        "limits",
                        "Show its limits, after changing those that are given.",
                        NamespaceVerbs::limits,
                        ID,
                        Input.number("--max-cost USD", "limits/max_cost_usd", "For each period."),
                        Input.whole("--max-tokens N", "limits/max_tokens", "For each period."),
                        Input.text("--period day|month|total", "limits/period", "When those two start afresh."),
                        Input.whole("--max-running N", "limits/max_running", "Turns at once."),
                        Input.whole("--max-sessions N", "limits/max_sessions", "Sessions and tasks in all."),
                        Input.whole("--max-disk-mb N", "limits/max_disk_mb", "For its files and database."),
                        Input.whole("--max-memory-mb N", "limits/max_memory_mb", "For its sandboxes and heap."),
                        Input.whole("--requests-per-minute N", "limits/requests_per_minute", "Calls of the API."),
                        Input.list("--lift LIMIT", "lift", "Remove a limit, named as it is shown.")),
                Verb.doing(
                        "grants",
                        "Print what its templates may use, after replacing that if a file is given.",
                        call -> call.show(
                                call.values().has("file")
                                        ? call.sendDocument("PUT /namespaces/{id}/grants")
                                        : call.call("GET /namespaces/{id}/grants"),
                                View.document("")),
                        ID,
                        Input.text("[FILE]", "file", "The new grants as JSON, or - for stdin.")),
                Verb.of(
                        "delete",
                        "Delete a namespace, and revoke its keys.",
                        "DELETE /namespaces/{id}?data={data}",
                        says("Deleted {id}."),
                        ID,
                        Input.flag("--data", "data", "Delete its data too.")));
    }

    /** The API replaces them all, so the ones that are not named are sent back as they are. */
    private static int limits(Invocation call) {
        var names = List.of(
                "max_cost_usd",
                "max_tokens",
                "period",
                "max_running",
                "max_sessions",
                "max_disk_mb",
                "max_memory_mb",
                "requests_per_minute");
        var lifted = call.take("lift").valueStream().map(JsonNode::asString).toList();
        if (!names.containsAll(lifted)) {
            throw GarageException.invalid("--lift must be one of " + String.join(", ", names));
        }
        var changes = call.take("limits");
        var limits = call.call("GET /namespaces/{id}/limits");
        if (!changes.isEmpty() || !lifted.isEmpty()) {
            limits.forEachEntry(call.values()::set);
            changes.forEachEntry(call.values().remove(lifted)::set);
            limits = call.call("PUT /namespaces/{id}/limits");
        }
        return call.show(
                limits,
                (reply, _) -> names.forEach(name -> call.terminal()
                        .result("%-21s%s".formatted(name + ":", reply.path(name).asString("none")))));
    }
}
