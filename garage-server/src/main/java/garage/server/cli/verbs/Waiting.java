package garage.server.cli.verbs;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Client;
import garage.server.client.Delegation;
import garage.server.client.Report;
import garage.server.client.Task;
import garage.server.client.Terminal;
import java.time.Duration;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Waits for a session or a task to stop or to ask, through restarts of the server. A signal leaves it running. */
final class Waiting {
    static final Input TIMEOUT = Input.number(
            "--timeout SECONDS", "timeout", "Stop waiting after this long, with exit code 12. The work goes on.");

    private static final long POLL_MS = 1000;

    private final Invocation call;

    private final Countdown time;

    private Waiting(Invocation call) {
        check(call);
        this.call = call;
        time = new Countdown(
                Duration.ofMillis((long) (call.values().path("timeout").asDouble(Double.MAX_VALUE) * 1000)));
    }

    /** To be called before any work is started. */
    static void check(Invocation call) {
        if (call.values().path("timeout").asDouble(0) < 0) {
            throw GarageException.invalid("--timeout must not be negative");
        }
    }

    static boolean isWanted(Invocation call) {
        return call.flag("wait") || call.values().has("timeout");
    }

    static int forSession(Invocation call) {
        return forSession(
                call, result -> call.show(result, result.hasNonNull("text") ? View.value("/text") : (_, _) -> {}));
    }

    /** @param whenDone shows the result of a turn that has finished well */
    static int forSession(Invocation call, Consumer<JsonNode> whenDone) {
        var waiting = new Waiting(call);
        var result = call.call("GET /sessions/{id}/result"); // A wrong address is told at once.
        while (result.path("busy").asBoolean(false)) {
            var slots = waiting.patient()
                    .call("GET /sessions/{id}/slots", call.values())
                    .path("slots");
            if (!slots.isEmpty() || waiting.time.isOver()) {
                call.terminal().status("");
                slots.forEach(slot -> call.terminal().note(new Question(slot).describe()));
                call.terminal()
                        .note(
                                slots.isEmpty()
                                        ? "It is still at work."
                                        : "Answer with: garage sessions answer " + call.text("id")
                                                + (new Question(slots.path(0)).isSecret() ? " -" : " ANSWER"));
                call.show(Json.object().setAll((ObjectNode) result).set("slots", slots), (_, _) -> {});
                return slots.isEmpty() ? Exit.STILL_AT_WORK : Exit.NEEDS_A_PERSON;
            }
            result = waiting.poll("GET /sessions/{id}/result", "working");
        }
        call.terminal().status("");
        int code = outcome(result);
        if (code == Exit.OK) {
            whenDone.accept(result);
        } else {
            call.terminal()
                    .note("The turn did not finish: "
                            + result.path("last_error")
                                    .asString(result.path("outcome").asString("")));
            call.show(result, (_, _) -> {});
        }
        return code;
    }

    static int outcome(JsonNode result) {
        return result.path("outcome").asString("ok").equals("ok") ? Exit.OK : Exit.FAILED;
    }

    /** Returns the task once it is neither queued nor working, or as it is when the time is up. */
    static Task settled(Invocation call) {
        var waiting = new Waiting(call);
        var task = new Task(call.call("GET /tasks/{id}"));
        while (!task.isSettled() && !waiting.time.isOver()) {
            task = new Task(waiting.poll(
                    "GET /tasks/{id}",
                    Terminal.brief(task.json().path("progress").asString(task.status()))));
        }
        call.terminal().status("");
        return task;
    }

    static int exitCode(Task task) {
        int verdict = task.text("/verdict").isEmpty() ? Exit.OK : new Report(task).exitCode();
        return switch (task.status()) {
            case "completed" -> verdict;
            case "failed" -> verdict == Exit.OK ? Exit.FAILED : verdict;
            default -> task.isSettled() ? Exit.NEEDS_A_PERSON : Exit.STILL_AT_WORK;
        };
    }

    private JsonNode poll(String route, String doing) {
        long seconds = time.elapsed().toSeconds();
        call.terminal().status("%d:%02d %s".formatted(seconds / 60, seconds % 60, doing));
        return patient().call(route + "?wait_ms=" + leftMs(POLL_MS), call.values());
    }

    private Client patient() {
        return call.client()
                .patient(
                        Duration.ofMillis(leftMs(Delegation.OUTAGE_LIMIT.toMillis())),
                        () -> call.terminal().note("The server is away; waiting for it"));
    }

    private long leftMs(long most) {
        return Math.min(time.left().toMillis(), most);
    }
}
