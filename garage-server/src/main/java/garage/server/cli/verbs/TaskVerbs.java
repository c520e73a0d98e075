package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static java.util.stream.Collectors.joining;

import garage.server.client.Report;
import garage.server.client.Task;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

final class TaskVerbs {
    private static final Input ID = Input.text("ID", "id", "The task's id.");
    private static final Input PROMPT = Input.prose("PROMPT", "input/prompt", "What is to be done.");
    private static final Input CALLBACK =
            Input.text("--callback URL", "callback_url", "Gets a webhook when it ends or asks.");
    private static final Input QUESTION =
            Input.text("--question ID", "question", "Which one (default: the only one open).");
    private static final Input INSTRUCTIONS =
            Input.prose("[INSTRUCTIONS]", "instructions", "What a parked delegation's worker is to do now.");
    private static final List<Input> WAIT =
            List.of(Input.flag("-w|--wait", "wait", "Then do as garage tasks wait."), Waiting.TIMEOUT);

    private static final String EXAMPLES = """
            id=$(garage tasks delegate shop "Fix the rounding of totals")
            garage tasks wait $id && garage tasks patch $id | git apply
            garage tasks submit csv "Sum these by month" --input sales.csv --wait
            garage tasks list --status needs_input
            garage tasks delegate shop - --attempts 3 --wait < issue.md
            garage tasks types
            garage tasks show $id --json | jq .result.data
            garage tasks wait $id --timeout 600
            garage tasks start $id
            garage tasks continue $id "Add a test for it" --wait
            garage tasks answer $id "The second one"
            garage tasks approve $id
            garage tasks reject $id "Keep the public API as it is"
            garage tasks handoff $id --state needs_review --owner human
            garage tasks cancel $id
            garage tasks patch $id -o fix.patch
            garage tasks log $id --kind test_log
            garage tasks webhooks $id
            garage tasks cleanup $id --discard
            garage tasks sweep --days 1
            garage tasks delete $id
            garage tasks files $id
            garage tasks upload $id sales.csv
            garage tasks download $id -o results
            garage tasks delete-file $id draft.pdf
            """;

    private TaskVerbs() {}

    static Group group() {
        return Group.of(
                        EXAMPLES,
                        Listing.of(
                                        "GET /tasks?type={type}",
                                        "tasks",
                                        Column.text("ID", "/id"),
                                        Column.text("Type", "/type"),
                                        Column.text("Status", "/status"),
                                        Column.prose("Verdict", "/result/data/verdict"),
                                        Column.cost("/usage"),
                                        Column.time("Updated", "/updated_at"),
                                        Column.prose("Title", "/title"))
                                .verb(
                                        "list",
                                        "List the tasks, newest first.",
                                        Input.text("--type TYPE", "type", "Only those of this type."),
                                        Input.text(
                                                "--status queued|staged|working|needs_input|completed|failed",
                                                "where/status",
                                                "Only those with this status.")),
                        Verb.of(
                                "types",
                                "List the types of task.",
                                "GET /tasks/types",
                                table(
                                        "/types",
                                        Column.text("Type", "/name"),
                                        Column.prose("Params", "/inputs"),
                                        Column.prose("Description", "/description"))),
                        Verb.doing(
                                        "submit",
                                        "Start a task, and print its id.",
                                        TaskVerbs::submit,
                                        Input.text("TYPE", "type", "From garage tasks types."),
                                        PROMPT,
                                        Input.pairs("--param", "input/params", "A param of the type."),
                                        Input.list(
                                                "--input FILE",
                                                "files",
                                                "A file or folder to upload before it starts."),
                                        Input.flag("--staged", "defer_start", "Leave it for garage tasks start."),
                                        Input.text(
                                                "--mode bypass|auto|normal",
                                                "permission_mode",
                                                "What needs a person's approval (default: bypass)."),
                                        CALLBACK)
                                .with(SessionVerbs.BUDGET)
                                .with(WAIT),
                        Verb.doing(
                                        "delegate",
                                        "Start a delegation in a registered repo, and print its id.",
                                        call -> {
                                            call.values().put("type", "delegate");
                                            return submit(call);
                                        },
                                        Input.text("REPO", "input/params/repo", "From garage repos list."),
                                        PROMPT,
                                        Input.text(
                                                "--test CMD", "input/params/test_command", "One that the repo allows."),
                                        Input.text(
                                                "--base REF",
                                                "input/params/base_ref",
                                                "The branch, tag or commit to start from."),
                                        Input.text("--profile ID", "input/params/profile", "A model profile."),
                                        Input.whole(
                                                "--attempts N",
                                                "input/params/attempts",
                                                "Run 1 to 8 workers, and take the best."),
                                        Input.whole(
                                                "--fix-rounds N",
                                                "input/params/auto_fix_rounds",
                                                "Send failing tests back up to 3 times."),
                                        Input.flag(
                                                "--allow-test-changes",
                                                "input/params/allow_test_changes",
                                                "Accept a patch that changes or removes tests."),
                                        Input.text(
                                                "--known-failures NAMES",
                                                "input/params/known_failures",
                                                "Tests to disregard, separated by commas."),
                                        Input.pairs("--param", "input/params", "Any other param of a delegation."),
                                        CALLBACK)
                                .with(SessionVerbs.BUDGET)
                                .with(WAIT),
                        Verb.of(
                                "show",
                                "Show a task: its status, result and questions.",
                                "GET /tasks/{id}",
                                TaskVerbs::describe,
                                ID),
                        Verb.doing(
                                "wait",
                                "Wait for a task to end or ask. The exit code is its verdict.",
                                TaskVerbs::await,
                                ID,
                                Waiting.TIMEOUT),
                        resuming("start", "Start a staged task.", call -> call.call("POST /tasks/{id}/start"), ID),
                        resuming(
                                "continue",
                                "Send a task more instructions. It keeps its files.",
                                call -> call.call("POST /tasks/{id}/messages"),
                                ID,
                                Input.prose("TEXT", "text", "What to do next."),
                                Input.text("--profile ID", "profile", "Go on with this model profile.")),
                        resuming(
                                "answer",
                                "Answer a task's question.",
                                TaskAnswers::answer,
                                ID,
                                Input.prose("ANSWER", "answer", "yes, no, an option's number, or text."),
                                QUESTION),
                        resuming(
                                "approve",
                                "Say yes to what a task asks for.",
                                call -> TaskAnswers.decide(call, true),
                                ID,
                                INSTRUCTIONS,
                                QUESTION),
                        resuming(
                                "reject",
                                "Say no. With no instructions, that closes a parked delegation.",
                                call -> TaskAnswers.decide(call, false),
                                ID,
                                INSTRUCTIONS,
                                QUESTION),
                        Verb.of(
                                "handoff",
                                "Record who must do what next for a delegation.",
                                "POST /tasks/{id}/handoff",
                                TaskVerbs::describe,
                                ID,
                                Input.text(
                                        "--state STATE",
                                        "state",
                                        "done, needs_review, needs_fix, retryable, needs_approval, needs_input, blocked or closed."),
                                Input.text("--owner WHO", "owner", "Such as supervisor or human."),
                                Input.text("--next TEXT", "next_action", "What the owner is to do."),
                                Input.text("--note TEXT", "note", "Anything else that they should know.")),
                        Verb.of(
                                "cancel",
                                "Stop a task. Its files stay.",
                                "POST /tasks/{id}/cancel",
                                (task, call) -> call.terminal()
                                        .note(call.text("id") + " is "
                                                + task.at("/result/data/status")
                                                        .asString(task.path("status")
                                                                .asString(""))
                                                + "."),
                                ID),
                        Verb.doing(
                                "patch",
                                "Print a delegation's patch.",
                                call -> FileVerbs.fetch(call, "GET /tasks/{id}/patch"),
                                ID,
                                FileVerbs.OUTPUT),
                        Verb.doing(
                                "log",
                                "Print a delegation's log.",
                                TaskVerbs::log,
                                ID,
                                Input.text(
                                        "--kind activity|test_log|setup_log|baseline_log|original_test_log|final_message|stderr|raw_events|diff",
                                        "kind",
                                        "Which (default: activity).")),
                        Verb.of(
                                "webhooks",
                                "List a task's webhooks.",
                                "GET /tasks/{id}/deliveries",
                                table(
                                        "/deliveries",
                                        Column.text("ID", "/id"),
                                        Column.text("For", "/status"),
                                        Column.text("State", "/state"),
                                        Column.time("Made", "/created_at"),
                                        Column.time("Next try", "/next_attempt_at")),
                                ID),
                        Verb.of(
                                "cleanup",
                                "Remove a finished delegation's checkout. Its patch stays.",
                                "POST /tasks/{id}/cleanup",
                                says("Removed the checkout of {id}."),
                                ID,
                                Input.flag(
                                        "--discard",
                                        "discard_unmerged_changes",
                                        "Though its changes are not in the default branch.")),
                        Verb.of(
                                "sweep",
                                "Remove old checkouts and delegations now. Needs admin.",
                                "POST /retention/sweep",
                                (reply, call) -> call.terminal()
                                        .result("Checkouts removed: "
                                                + reply.path("cleaned").size() + ". Tasks deleted: "
                                                + reply.path("deleted").size() + "."),
                                Input.whole("--days N", "days", "The age for checkouts (default: 7)."),
                                Input.whole("--task-days N", "task_days", "The age for tasks (default: no limit).")),
                        Verb.of(
                                "delete",
                                "Delete a task, with its session and files.",
                                "DELETE /tasks/{id}?discard_unmerged_changes={discard}",
                                says("Deleted {id}."),
                                ID,
                                Input.flag(
                                        "--discard",
                                        "discard",
                                        "Even a delegation whose changes are not in the default branch.")))
                .and(FileVerbs.of(ID, "/tasks/{id}/files", "/tasks/{id}/inputs"));
    }

    /** A verb that sets a task to work again, and may wait for it. */
    private static Verb resuming(String name, String about, Function<Invocation, JsonNode> step, Input... inputs) {
        return Verb.doing(
                        name,
                        about,
                        call -> {
                            Waiting.check(call);
                            var reply = step.apply(call.without("wait", "timeout"));
                            return Waiting.isWanted(call) ? await(call) : call.show(reply, says("Sent to {id}."));
                        },
                        inputs)
                .with(WAIT);
    }

    private static int submit(Invocation call) throws IOException, InterruptedException {
        Waiting.check(call);
        var files = FileVerbs.found(call.take("files"), "");
        boolean staged = call.flag("defer_start");
        call.values().put("defer_start", staged || !files.isEmpty());
        var task = call.without("wait", "timeout").call("POST /tasks");
        var made = new Invocation(
                call.client(),
                call.terminal(),
                call.values().retain("wait", "timeout").set("id", task.path("id")),
                call.json());
        if (Waiting.isWanted(made)) {
            call.terminal().note("Task " + made.text("id"));
        } else {
            made.show(task, View.value("/id")); // Now, so that an upload that fails leaves no task unaccounted for.
        }
        if (!files.isEmpty()) {
            var ready = Waiting.settled(made.without("timeout"));
            if (!ready.status().equals("staged")) {
                call.terminal()
                        .note("It could not be set up: "
                                + ready.json().path("error").asString(""));
                return Exit.FAILED;
            }
            FileVerbs.upload(made, "/tasks/{id}/inputs", files);
            if (!staged) {
                made.without("wait", "timeout").call("POST /tasks/{id}/start");
            }
        }
        return Waiting.isWanted(made) ? await(made) : Exit.OK;
    }

    private static int await(Invocation call) {
        var task = Waiting.settled(call);
        call.show(task.json(), TaskVerbs::describe);
        return Waiting.exitCode(task);
    }

    /** With {@code --json}, a line for each page. */
    private static int log(Invocation call) {
        String unfinished = ""; // Only whole lines can be made harmless.
        for (boolean ended = false; !ended; ) {
            var page = call.call("GET /tasks/{id}/details?kind={kind}&offset={offset}&max_bytes=65536");
            ended = page.path("eof").asBoolean(true);
            String text = unfinished + page.path("content").asString("");
            int cut = ended ? text.length() : text.lastIndexOf('\n') + 1;
            unfinished = text.substring(cut);
            call.show(page, (_, _) -> text.substring(0, cut).lines().forEach(call.terminal()::result));
            call.terminal().requireReader();
            call.values().set("offset", page.path("next_offset"));
        }
        return Exit.OK;
    }

    private static void describe(JsonNode task, Invocation call) {
        call.terminal().result(description(new Task(task)));
    }

    static String description(Task task) {
        var facts = new ArrayList<>(List.of(
                Column.text("ID", "/id"),
                Column.text("Type", "/type"),
                Column.text("Title", "/title"),
                Column.text("Status", "/status"),
                Column.text("Latest", "/progress")));
        facts.addAll(
                task.isDelegation()
                        ? List.of(
                                Column.text("Repo", "/result/data/repo"),
                                Column.text("Handoff", "/result/data/handoff/state"),
                                Column.text("Owner", "/result/data/handoff/owner"),
                                Column.text("Next", "/result/data/handoff/next_action"))
                        : List.of(
                                Column.text("Result", "/result/summary /result/text"),
                                Column.text("Files", "/result/files"),
                                Column.text("Error", "/error"),
                                Column.cost("/usage")));
        return Table.card(facts, task.json())
                + (task.isDelegation() ? "\n" + new Report(task).describe() : "")
                + task.json()
                        .path("questions")
                        .valueStream()
                        .map(question -> "\n"
                                + Question.describe(question.path("prompt").asString(""), question.path("options")))
                        .collect(joining());
    }
}
