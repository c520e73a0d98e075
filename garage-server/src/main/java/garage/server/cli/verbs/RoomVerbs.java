package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

final class RoomVerbs {
    private static final Input ID = Input.text("ID", "id", "The room's id.");
    private static final Input ROUNDS =
            Input.whole("--rounds N", "maxRounds", "At most this many for each message (default: 3).");

    private RoomVerbs() {}

    static Group group() {
        return Group.of(
                """
                id=$(garage rooms create Design ada bob --rounds 2)
                garage rooms send $id "Which queue should we use?"
                garage rooms list
                garage rooms show $id
                garage rooms update $id --member bob --member ada
                garage rooms delete $id
                """,
                Verb.of(
                        "list",
                        "List the rooms.",
                        "GET /rooms",
                        table(
                                "/rooms",
                                Column.text("ID", "/id"),
                                Column.text("Busy", "/isRunning"),
                                Column.time("Created", "/createdAt"),
                                Column.prose("Name", "/name"))),
                Verb.of(
                        "create",
                        "Create a room, and print its id.",
                        "POST /rooms",
                        value("/id"),
                        Input.text("NAME", "name", "A name for people."),
                        Input.list("AGENT...", "members", "Up to 6, in the order in which they speak."),
                        ROUNDS,
                        AgentVerbs.MODE,
                        Input.text("--workspace-id ID", "workspaceId", "A workspace to share.")),
                Verb.of(
                        "show",
                        "Show a room and its transcript.",
                        "GET /rooms/{id}",
                        (room, call) -> {
                            card(
                                            Column.text("ID", "/id"),
                                            Column.text("Name", "/name"),
                                            Column.text("Members", "/memberIds"),
                                            Column.count("Rounds", "/maxRounds"),
                                            Column.text("Mode", "/permissionMode"),
                                            Column.text("Busy", "/isRunning"))
                                    .show(room, call);
                            print(room.path("turns").valueStream(), call);
                        },
                        ID),
                Verb.doing(
                                "send",
                                "Send a message, and print what the members say.",
                                call -> SessionVerbs.send(call, "POST /rooms/{id}/messages", RoomVerbs::await),
                                ID)
                        .with(SessionVerbs.MESSAGE),
                Verb.of(
                        "update",
                        "Change a room that is not talking.",
                        "PATCH /rooms/{id}",
                        says("Changed {id}."),
                        ID,
                        Input.text("--name NAME", "name", "A new name."),
                        Input.list("--member AGENT", "members", "These replace its members."),
                        ROUNDS,
                        AgentVerbs.MODE),
                Verb.of("delete", "Delete a room. Its members stay.", "DELETE /rooms/{id}", says("Deleted {id}."), ID));
    }

    /** Further lines are indented, so that nobody's words can pass for another's. */
    static void print(Stream<JsonNode> remarks, Invocation call) {
        remarks.forEach(remark -> call.terminal()
                .result((remark.path("speaker").asString("") + ": "
                                + remark.path("text").asString(""))
                        .strip()
                        .replace("\n", "\n  ")));
    }

    private static int await(Invocation call) {
        return Waiting.forSession(
                call,
                _ -> call.show(call.call("GET /rooms/{id}"), (room, _) -> {
                    var answers = room.path("turns").valueStream().toList().reversed().stream()
                            .takeWhile(remark -> remark.has("agentId"))
                            .toList();
                    if (answers.isEmpty()) {
                        call.terminal().note("All of them passed.");
                    }
                    print(answers.reversed().stream(), call);
                }));
    }
}
