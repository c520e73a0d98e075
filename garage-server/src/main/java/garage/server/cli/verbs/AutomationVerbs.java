package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

import garage.core.GarageException;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The verbs for automations, and for the listeners that set them off. */
final class AutomationVerbs {
    private static final String PLATFORMS = "github|slack|linear|sentry|pagerduty|microsoftTeams|webhook";
    private static final Input ID = Input.text("ID", "id", "The automation's id.");
    private static final Input PLATFORM = Input.text("PLATFORM", "platform", "From garage automations listeners.");
    private static final List<Input> TRIGGER = List.of(
            Input.text("--cron SCHEDULE", "cron/schedule", "Fire by these five fields."),
            Input.text("--timezone ZONE", "cron/timezone", "Of --cron, such as Europe/Lisbon (default: UTC)."),
            Input.text("--at TIME", "once/at", "Fire once, at a time with its zone."),
            Input.text("--on " + PLATFORMS, "platform", "Fire on this service's webhooks."),
            Input.pairs("--where", "filters", "With --on: a value that the payload must have."));

    private static final String EXAMPLES = """
            garage automations create ada Weekly "Any news?" --cron "0 9 * * MON"
            garage automations create ada New "Label it" --on github --where event=issues
            garage automations list --agent ada
            garage automations run $id
            garage automations create ada Launch "Announce it." --at 2030-01-31T12:00:00Z
            garage automations show $id
            garage automations update $id --cron "0 8 * * *" --timezone Europe/Lisbon
            garage automations enable $id
            garage automations disable $id
            garage automations delete $id
            garage automations listeners
            garage automations connect github
            garage automations connect slack --own-secret < signing-secret
            garage automations disconnect slack
            """;

    private AutomationVerbs() {}

    static Group group() {
        return Group.of(
                EXAMPLES,
                Verb.of(
                        "list",
                        "List the automations.",
                        "GET /automations?agent={agent}",
                        table(
                                "/automations",
                                Column.text("ID", "/id"),
                                Column.text("On", "/isEnabled"),
                                Column.text("Trigger", "/trigger/schedule /trigger/type"),
                                Column.time("Last", "/lastRunAt"),
                                Column.time("Next", "/nextRunAt"),
                                Column.prose("Name", "/name")),
                        Input.text("--agent AGENT", "agent", "Only this agent's.")),
                Verb.doing(
                                "create",
                                "Create an automation, and print its id. Any of --cron, --at and --on fires it.",
                                call -> call.show(withTrigger(call, true).call("POST /automations"), value("/id")),
                                Input.text("AGENT", "agentId", "Who gets the prompt."),
                                Input.text("NAME", "name", "A name for people."),
                                Input.prose("PROMPT", "prompt", "What the agent is told."))
                        .with(TRIGGER),
                Verb.of(
                        "show",
                        "Show an automation and its latest firings.",
                        "GET /automations/{id}",
                        AutomationVerbs::describe,
                        ID),
                Verb.doing(
                                "update",
                                "Change an automation. A trigger replaces the old one whole.",
                                call -> call.show(
                                        withTrigger(call, false).call("PATCH /automations/{id}"),
                                        says("Changed {id}.")),
                                ID,
                                Input.text("--name NAME", "name", "A new name."),
                                Input.prose("--prompt TEXT", "prompt", "A new prompt."))
                        .with(TRIGGER),
                switching("enable", "on", true),
                switching("disable", "off", false),
                Verb.of("run", "Fire an automation now.", "POST /automations/{id}/run", says("Fired {id}."), ID),
                Verb.of("delete", "Delete an automation.", "DELETE /automations/{id}", says("Deleted {id}."), ID),
                Verb.of(
                        "listeners",
                        "List the services whose webhooks can fire an automation.",
                        "GET /listeners",
                        table(
                                "/listeners",
                                Column.text("Platform", "/platform"),
                                Column.text("Connected", "/isConnected"),
                                Column.count("Needed by", "/neededByCount"))),
                Verb.doing(
                        "connect",
                        "Print the path for a service's webhooks, and a new secret to sign them with.",
                        AutomationVerbs::connect,
                        PLATFORM,
                        Input.flag("--own-secret", "ownSecret", "Read the secret from stdin, and do not print it.")),
                Verb.of(
                        "disconnect",
                        "Refuse a service's webhooks from now on.",
                        "DELETE /listeners/{platform}",
                        says("Disconnected {platform}."),
                        PLATFORM));
    }

    private static Verb switching(String name, String state, boolean on) {
        return Verb.doing(
                name,
                "Switch an automation " + state + ".",
                call -> {
                    call.values().put("isEnabled", on);
                    return call.show(call.call("PATCH /automations/{id}"), says("{id} is " + state + "."));
                },
                ID);
    }

    /** Puts a trigger in place of the options that spell it. */
    private static Invocation withTrigger(Invocation call, boolean needed) {
        var values = call.values();
        if ((values.has("filters") && !values.has("platform"))
                || (values.has("cron") && !values.path("cron").has("schedule"))) {
            throw GarageException.invalid("--where goes with --on, and --timezone with --cron");
        }
        if (values.path("filters").has("type")) {
            throw GarageException.invalid("A payload's type is matched by --where event=VALUE");
        }
        var triggers = values.arrayNode();
        for (String type : List.of("cron", "once")) {
            if (call.take(type) instanceof ObjectNode fields) {
                triggers.add(fields.put("type", type));
            }
        }
        if (values.has("platform")) {
            triggers.add(values.withObjectProperty("filters").set("type", values.get("platform")));
        }
        if (!triggers.isEmpty()) {
            values.set("trigger", triggers);
        } else if (needed) {
            throw GarageException.invalid("Give --cron, --at or --on");
        }
        return call.without("platform", "filters");
    }

    private static void describe(JsonNode automation, Invocation call) {
        card(
                        Column.text("ID", "/id"),
                        Column.text("Name", "/name"),
                        Column.text("Agent", "/agentId"),
                        Column.text("On", "/isEnabled"),
                        Column.text("Trigger", "/trigger"),
                        Column.time("Next", "/nextRunAt"),
                        Column.text("Prompt", "/prompt"))
                .show(automation, call);
        new Table(
                        List.of(
                                Column.time("Fired", "/at"),
                                Column.text("By", "/cause"),
                                Column.text("Status", "/status"),
                                Column.text("Error", "/error")),
                        call.terminal())
                .print(automation.path("runs").valueStream().toList());
    }

    private static int connect(Invocation call) throws IOException {
        boolean own = call.take("ownSecret").asBoolean(false);
        if (own) {
            call.values().put("secret", call.secret("? The secret that signs its webhooks"));
        }
        var connected = (ObjectNode) call.call("PUT /listeners/{platform}");
        return call.show(
                own ? connected.without("secret") : connected,
                card(Column.text("Path", "/path"), Column.text("Secret", "/secret")));
    }
}
