package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;
import static java.util.stream.Collectors.joining;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** The verbs for named agents, with their memory and secrets. */
final class AgentVerbs {
    static final Input MODE =
            Input.text("--mode normal|auto|bypass", "permissionMode", "What needs a person's approval.");

    private static final Input AGENT = Input.text("AGENT", "agent", "The agent's name or id.");
    private static final Input OWNER =
            Input.text("AGENT", "agent", "The agent's name or id, or user for the facts about you that all share.");
    private static final List<Input> PROFILE = List.of(
            Input.prose("--description TEXT", "description", "Who it is, and how it is to work."),
            Input.text("--title TEXT", "title", "Its job title."),
            Input.text("--purpose TEXT", "purpose", "What it is for."),
            Input.text("--profile ID", "profileId", "A model profile."),
            MODE);
    private static final Input PROMPT = Input.prose("PROMPT", "input/prompt", "What is to be done.");
    private static final List<Input> BORROWING = List.of(
            Input.flag("--with-memory", "input/params/with_memory", "Let it read facts."),
            Input.flag("--no-wait", "noWait", "Print the task's id, and return."),
            Waiting.TIMEOUT);

    private static final String EXAMPLES = """
            garage agents create Ada --description "You watch our dependencies."
            garage agents send ada "What is new this week?"
            garage agents memory ada --find Friday
            garage agents run ada "Is left-pad safe to drop?" --with-memory
            garage agents list
            garage agents show ada
            garage agents update ada --title "Release manager"
            garage agents attach ada
            garage agents abort ada
            garage agents broadcast "The freeze starts today." all
            garage agents discuss "Which queue should we use?" ada bob --rounds 2
            garage agents memory user
            garage agents remember ada "We never upgrade on Fridays." --tier profile
            garage agents forget ada $fact
            garage agents secrets ada
            garage agents delete-secret ada github.token
            garage agents clone ada Bob --with-memory
            garage agents delete bob
            """;

    private AgentVerbs() {}

    static Group group() {
        return Group.of(
                EXAMPLES,
                Verb.of(
                        "list",
                        "List the agents.",
                        "GET /agents",
                        table(
                                "/agents",
                                Column.text("Name", "/name"),
                                Column.text("ID", "/id"),
                                Column.text("Busy", "/isRunning"),
                                Column.text("Asks", "/isAwaitingUser"),
                                Column.time("Active", "/lastActiveAt"),
                                Column.prose("About", "/title /purpose /description"))),
                Verb.of(
                                "create",
                                "Create an agent, and print its id.",
                                "POST /agents",
                                value("/id"),
                                Input.text("NAME", "name", "What it goes by."),
                                Input.text("--template NAME", "template", "Sets up its workspace."),
                                Input.text("--workspace-id ID", "workspaceId", "A workspace to share."))
                        .with(PROFILE),
                Verb.of(
                        "show",
                        "Show an agent.",
                        "GET /agents/{agent}",
                        card(
                                Column.text("Name", "/name"),
                                Column.text("ID", "/id"),
                                Column.text("Title", "/title"),
                                Column.text("Purpose", "/purpose"),
                                Column.text("Description", "/description"),
                                Column.text("Profile", "/profileId"),
                                Column.text("Mode", "/permissionMode"),
                                Column.text("Template", "/template"),
                                Column.text("Workspace", "/workspaceId"),
                                Column.text("Busy", "/isRunning"),
                                Column.text("Asks", "/isAwaitingUser"),
                                Column.time("Active", "/lastActiveAt")),
                        AGENT),
                Verb.of(
                                "update",
                                "Change an agent, from its next turn. An empty text clears.",
                                "PATCH /agents/{agent}",
                                says("Changed {agent}."),
                                AGENT,
                                Input.text("--name NAME", "name", "A new name."))
                        .with(PROFILE),
                Verb.doing(
                                "send",
                                "Send a message, and print the answer.",
                                call -> SessionVerbs.send(call, "POST /agents/{agent}/messages", Waiting::forSession),
                                AGENT)
                        .with(SessionVerbs.MESSAGE),
                Verb.doing(
                        "attach",
                        "Do as garage attach, at an agent's session.",
                        call -> Attachment.to("GET /agents/{agent}", call),
                        AGENT,
                        Attachment.FOLLOW),
                Verb.of(
                        "abort",
                        "Stop the running turn.",
                        "POST /agents/{agent}/abort",
                        says("Stopped {agent}."),
                        AGENT),
                Verb.doing(
                        "broadcast",
                        "Send several agents one message.",
                        AgentVerbs::broadcast,
                        Input.prose("TEXT", "message", "The message."),
                        Input.list("AGENT...", "targets", "Their names or ids, or all.")),
                Verb.doing(
                                "run",
                                "Run a copy of an agent once, and print its answer. The agent is untouched.",
                                call -> borrow(call, "run-once", value("/result/text")),
                                Input.text("AGENT", "input/params/agent", "The agent's name or id."),
                                PROMPT)
                        .with(BORROWING),
                Verb.doing(
                                "discuss",
                                "Have copies of agents discuss something once, and print what they say.",
                                AgentVerbs::discuss,
                                PROMPT,
                                Input.list("AGENT...", "agents", "Up to 6, in the order in which they speak."),
                                Input.whole("--rounds N", "input/params/max_rounds", "At most this many (default: 3)."))
                        .with(BORROWING),
                Verb.doing(
                        "memory",
                        "List an agent's facts, newest first.",
                        call -> call.show(
                                call.call("GET " + memories(call) + "?q={q}&limit={limit}"),
                                table(
                                        "/memories",
                                        Column.text("ID", "/id"),
                                        Column.text("Tier", "/kind"),
                                        Column.time("Noted", "/createdAt"),
                                        Column.text("Fact", "/content"))),
                        OWNER,
                        Input.text("--find WORDS", "q", "Only those that share these words, best first."),
                        Input.whole("--limit N", "limit", "Show at most this many.")),
                Verb.doing(
                        "remember",
                        "Add a fact, and print its id.",
                        call -> call.show(remember(call), value("/id")),
                        OWNER,
                        Input.prose("FACT", "content", "One line, cut at 500 characters."),
                        Input.text(
                                "--tier profile|log|note",
                                "tier",
                                "profile is in every turn's prompt (default: log).")),
                Verb.doing(
                        "forget",
                        "Remove a fact.",
                        call -> call.show(call.call("DELETE " + memories(call) + "/{id}"), says("Forgot {id}.")),
                        OWNER,
                        Input.text("ID", "id", "The fact's id.")),
                Verb.of(
                        "secrets",
                        "List the secrets that an agent was given, without their values.",
                        "GET /agents/{agent}/secrets",
                        table(
                                "/secrets",
                                Column.text("Connector", "/connector"),
                                Column.text("Field", "/field"),
                                Column.text("Sent only to", "/origin")),
                        AGENT),
                Verb.of(
                        "delete-secret",
                        "Take a secret from an agent.",
                        "DELETE /agents/{agent}/secrets/{name}",
                        says("Deleted {name}."),
                        AGENT,
                        Input.text("CONNECTOR.FIELD", "name", "Such as github.token.")),
                Verb.of(
                        "clone",
                        "Copy an agent's profile and, switched off, its automations. Prints the copy's id.",
                        "POST /agents/{agent}/clone",
                        value("/id"),
                        AGENT,
                        Input.text("[NAME]", "name", "The copy's name."),
                        Input.flag("--with-memory", "withMemory", "Copy its facts too.")),
                Verb.of(
                        "delete",
                        "Delete an agent, with its session, own workspace, facts, secrets and automations.",
                        "DELETE /agents/{agent}",
                        says("Deleted {agent}."),
                        AGENT));
    }

    /** No agent can be named user, or all. */
    private static JsonNode remember(Invocation call) {
        String route = memories(call);
        return (route.contains("{agent}") ? call : call.without("agent")).call("POST " + route);
    }

    private static String memories(Invocation call) {
        return call.text("agent").equalsIgnoreCase("user") ? "/memories" : "/agents/{agent}/memories";
    }

    private static int broadcast(Invocation call) {
        var targets = call.values().path("targets");
        if (targets.size() == 1 && targets.path(0).asString().equalsIgnoreCase("all")) {
            call.values().put("targets", "all");
        }
        var spread = call.call("POST /broadcast");
        call.show(spread, (_, _) -> {
            spread.path("refused").forEachEntry((name, why) -> call.terminal().note(name + ": " + why.asString("")));
            call.terminal().note("Sent to " + spread.path("scheduled") + " of " + spread.path("total") + ".");
        });
        return spread.path("refused").isEmpty() ? Exit.OK : Exit.REFUSED;
    }

    private static int discuss(Invocation call) {
        call.values()
                .withObject("/input/params")
                .put(
                        "agents",
                        call.take("agents")
                                .valueStream()
                                .map(JsonNode::asString)
                                .collect(joining(",")));
        return borrow(
                call,
                "discuss",
                (task, _) -> RoomVerbs.print(
                        task.at("/result/data/turns").valueStream().skip(1), call));
    }

    private static int borrow(Invocation call, String type, View result) {
        Waiting.check(call);
        call.values().put("type", type);
        var made = call.without("noWait", "timeout").call("POST /tasks");
        if (call.flag("noWait")) {
            return call.show(made, value("/id"));
        }
        call.terminal().note("Task " + made.path("id").asString(""));
        var task = Waiting.settled(call.about(made.path("id")));
        int code = Waiting.exitCode(task);
        call.show(
                task.json(),
                code == Exit.OK ? result : (_, _) -> call.terminal().note(TaskVerbs.description(task)));
        return code;
    }
}
