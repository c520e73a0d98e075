package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.value;

import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

final class JobVerbs {
    private static final Input ID = Input.text("ID", "id", "The job's job_id.");
    private static final Input NO_REPLY = Input.flag("--no-reply", "noReply", "Leave out all that was said.");
    private static final List<Input> OPTIONS = List.of(
            Input.flag("-w|--wait", "wait", "Show it once it ends or asks. The exit code says which."),
            Waiting.TIMEOUT,
            NO_REPLY);

    private JobVerbs() {}

    static Group group() {
        return Group.of(
                """
                garage job submit queue-choice.json --wait
                garage job show queue-choice --json | jq -r .packet.recommendation
                garage job list --no-reply --json
                garage job delete queue-choice
                garage job show queue-choice --timeout 600 --no-reply
                """,
                Verb.doing(
                                "submit",
                                "Submit a job file, and print its id. The same key and goal give the same job.",
                                JobVerbs::submit,
                                Input.text("FILE", "file", "Its JSON, or - for stdin."))
                        .with(OPTIONS),
                Verb.doing(
                                "show",
                                "Show a job and its recommendation.",
                                call -> show(call.call("GET /jobs/{id}"), call),
                                ID)
                        .with(OPTIONS),
                Listing.of(
                                "GET /jobs",
                                "jobs",
                                Column.text("ID", "/job_id"),
                                Column.text("Status", "/packet/status"),
                                Column.prose("Seats", "/seats"),
                                Column.prose("Goal", "/goal"))
                        .showing(JobVerbs::asWanted)
                        .verb("list", "List the jobs, newest first.", NO_REPLY),
                Verb.of(
                        "delete",
                        "Delete a job and its task, which frees its key.",
                        "DELETE /jobs/{id}",
                        says("Deleted {id}."),
                        ID));
    }

    private static int submit(Invocation call) throws IOException, InterruptedException {
        Waiting.check(call);
        var job = call.sendDocument("POST /jobs");
        return Waiting.isWanted(call) ? show(job, call) : call.show(asWanted(job, call), value("/job_id"));
    }

    private static int show(JsonNode found, Invocation call) {
        var job = found;
        if (Waiting.isWanted(call) && exitCode(job) == Exit.STILL_AT_WORK) {
            Waiting.settled(call.about(job.path("task_id")));
            job = call.about(job.path("job_id")).call("GET /jobs/{id}");
        }
        call.show(
                asWanted(job, call),
                View.card(
                        Column.text("ID", "/job_id"),
                        Column.text("Status", "/packet/status"),
                        Column.text("Task", "/task_id"),
                        Column.text("Seats", "/seats"),
                        Column.text("Goal", "/goal"),
                        Column.text("Done when", "/done_when"),
                        Column.text("Error", "/packet/error"),
                        Column.text("Recommends", "/packet/recommendation")));
        if (exitCode(job) == Exit.NEEDS_A_PERSON) {
            call.terminal()
                    .note("It has a question. See: garage tasks show "
                            + job.path("task_id").asString(""));
        }
        return Waiting.isWanted(call) ? exitCode(job) : Exit.OK;
    }

    private static JsonNode asWanted(JsonNode job, Invocation call) {
        if (call.flag("noReply") && job.path("packet") instanceof ObjectNode packet) {
            packet.remove(List.of("recommendation", "turns"));
        }
        return job;
    }

    private static int exitCode(JsonNode job) {
        return switch (job.at("/packet/status").asString("")) {
            case "done" -> Exit.OK;
            case "awaiting-user" -> Exit.NEEDS_A_PERSON;
            case "queued", "running" -> Exit.STILL_AT_WORK;
            default -> Exit.FAILED;
        };
    }
}
