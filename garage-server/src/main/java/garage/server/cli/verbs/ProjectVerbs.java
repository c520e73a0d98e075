package garage.server.cli.verbs;

import static garage.server.cli.verbs.SeatVerbs.PROJECT;
import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

/** The verbs for workspaces, and for the queue and the workers that make one a project. */
final class ProjectVerbs {
    private static final String QUEUE = "/workspaces/{project}/queue";
    private static final String WORKERS = "/workspaces/{project}/workers";

    private ProjectVerbs() {}

    static Group workspaces() {
        return Group.of(
                """
                project=$(garage workspaces create --template git-repo --param REPO=$url)
                garage workspaces list
                garage workspaces delete $project --sessions --files
                """,
                Verb.of(
                        "list",
                        "List the workspaces.",
                        "GET /workspaces",
                        table(
                                "/workspaces",
                                Column.text("ID", "/id"),
                                Column.prose("Name", "/name"),
                                Column.count("Sessions", "/session_count"),
                                Column.cost(""),
                                Column.text("Path", "/path"))),
                Verb.of(
                        "create",
                        "Create a workspace, and print its id.",
                        "POST /workspaces",
                        value("/id"),
                        Input.text("[NAME]", "name", "A name for people."),
                        Input.text("--path DIR", "path", "A folder on the server (default: a new one)."),
                        Input.text("--template NAME", "template", "Sets it up."),
                        Input.pairs("--param", "params", "A param of the template.")),
                Verb.of(
                        "delete",
                        "Remove a workspace.",
                        "DELETE /workspaces/{id}?sessions={sessions}&files={files}",
                        says("Removed {id}."),
                        Input.text("ID", "id", "The workspace's id."),
                        Input.flag("--sessions", "sessions", "Delete its sessions too."),
                        Input.flag("--files", "files", "Delete its files too.")));
    }

    static Group queue() {
        var item = Input.text("ITEM", "item", "The item's id.");
        return Group.of(
                """
                item=$(garage queue add $project "Fix the rounding" --test "npm test")
                garage queue list $project
                garage queue claim $project $item
                garage queue finish $project $item --outcome "Rounded half up"
                garage queue reset $project $item
                garage queue delete $project $item
                """,
                Verb.of(
                        "list",
                        "List the items, in the order in which they are handed out.",
                        "GET " + QUEUE,
                        table(
                                "/items",
                                Column.text("ID", "/id"),
                                Column.text("State", "/state"),
                                Column.count("Weight", "/weight"),
                                Column.count("Tries", "/attempts"),
                                Column.text("Holder", "/takenBy"),
                                Column.text("Proven", "/verified"),
                                Column.prose("Title", "/title")),
                        PROJECT),
                Verb.of(
                        "add",
                        "Add an item, and print its id.",
                        "POST " + QUEUE,
                        value("/id"),
                        PROJECT,
                        Input.text("TITLE", "title", "What is to be done, in a line."),
                        Input.prose("--detail TEXT", "detail", "All that a worker needs to know."),
                        Input.text("--test CMD", "proofCommand", "Its proof: a command that must pass, offline."),
                        Input.flag(
                                "--allow-test-changes",
                                "allowTestChanges",
                                "Let the proof pass with changed or removed tests."),
                        Input.text("--proof TEXT", "proof", "In words, what would show that it is done."),
                        Input.whole("--weight N", "weight", "From 0 to 10. The heaviest goes first.")),
                Verb.of(
                        "claim",
                        "Take an item, which counts as an attempt.",
                        "POST " + QUEUE + "/{item}/claim",
                        says("Claimed {item}."),
                        PROJECT,
                        item,
                        Input.text("--for WORKER", "agent", "Who holds it (default: you).")),
                Verb.doing(
                        "finish",
                        "Run a claimed item's proof, and finish it. If the proof fails, the exit code is 6.",
                        ProjectVerbs::finish,
                        PROJECT,
                        item,
                        Input.text("--outcome TEXT", "outcome", "What came of it.")),
                Verb.of(
                        "reset",
                        "Open an item again, with no attempts.",
                        "POST " + QUEUE + "/{item}/reset",
                        says("{item} is open."),
                        PROJECT,
                        item),
                Verb.of(
                        "delete",
                        "Delete an item.",
                        "DELETE " + QUEUE + "/{item}",
                        says("Deleted {item}."),
                        PROJECT,
                        item));
    }

    static Group workers() {
        var name = Input.text("NAME", "name", "The worker's name, or the id of another session in the project.");
        return Group.of(
                """
                garage workers list $project
                id=$(garage workers start $project rounding builder "Fix it." --item $item)
                garage workers show $project rounding
                garage workers send $project rounding "Add a test for it."
                garage workers start $project check verifier "Is it right?" --of rounding
                garage workers stop $project rounding
                garage workers own $project $session
                """,
                Verb.of(
                        "list",
                        "List the workers, and the project's other sessions.",
                        "GET " + WORKERS,
                        table(
                                "/agents",
                                Column.text("Name", "/name"),
                                Column.text("Role", "/role"),
                                Column.text("State", "/state"),
                                Column.text("Seat's", "/owned"),
                                Column.time("Active", "/since"),
                                Column.prose("Doing", "/needsYou /doing")),
                        PROJECT),
                Verb.of(
                        "start",
                        "Start a worker, and print its task's id, for garage tasks wait and patch.",
                        "POST " + WORKERS,
                        value("/sessionId"),
                        PROJECT,
                        Input.text("NAME", "name", "Short and unique."),
                        Input.text(
                                "builder|scout|verifier",
                                "role",
                                "It changes files, only reads, or reads another's patch."),
                        Input.prose("TASK", "task", "All that it needs to know."),
                        Input.text("--item ID", "item", "The queue's item to claim for it."),
                        Input.text("--of WORKER", "of", "For a verifier: whose patch."),
                        Input.text("--profile ID", "profile", "One of the role's chain."),
                        Input.list("--allow network|commit", "allow", "Beyond the default, and within the ceiling.")),
                Verb.of(
                        "show",
                        "Show a worker, its verdict and its last words.",
                        "GET " + WORKERS + "/{name}",
                        card(
                                Column.text("Name", "/agent/name"),
                                Column.text("Session", "/agent/sessionId"),
                                Column.text("Role", "/agent/role"),
                                Column.text("State", "/agent/state"),
                                Column.text("Profile", "/agent/profile"),
                                Column.text("Asks", "/agent/needsYou /ending/needs"),
                                Column.text("Verdict", "/ending/verdict"),
                                Column.text("Changes", "/ending/diffstat"),
                                Column.text("Said", "/answer /ending/summary")),
                        PROJECT,
                        name),
                Verb.of(
                        "send",
                        "Give an idle worker more to do.",
                        "POST " + WORKERS + "/{name}/messages",
                        says("Sent to {name}."),
                        PROJECT,
                        name,
                        Input.prose("TEXT", "text", "What to do next.")),
                Verb.of(
                        "stop",
                        "Stop a worker, with all its processes.",
                        "POST " + WORKERS + "/{name}/stop",
                        says("Stopped {name}."),
                        PROJECT,
                        name),
                Verb.of(
                        "own",
                        "Let the seat act on a worker or session that it did not start.",
                        "POST " + WORKERS + "/{name}/own",
                        says("{name} is the seat's."),
                        PROJECT,
                        name));
    }

    private static int finish(Invocation call) {
        var ended = call.call("POST " + QUEUE + "/{item}/finish");
        call.show(
                ended,
                card(
                        Column.text("State", "/item/state"),
                        Column.text("Proven", "/item/verified"),
                        Column.text("Changed tests", "/proof/changedTestFiles"),
                        Column.text("Output", "/proof/output")));
        return ended.path("finished").asBoolean(false) ? Exit.OK : Exit.FAILED;
    }
}
