package garage.server.client;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.usage.Budget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Hands a checkout to a server, and follows the task to its verdict. */
public final class Delegation {
    public static final Duration OUTAGE_LIMIT = Duration.ofMinutes(5);
    private static final Duration CANCEL_LIMIT = Duration.ofSeconds(5);

    /** @param params those of the {@code delegate} task type, but for {@code bundle} and {@code attempts} */
    public record Order(
            String prompt,
            Map<String, Object> params,
            int attempts,
            @Nullable Budget budget) {}

    private record Submission(
            String type, Input input, @Nullable Budget budget) {}

    private record Input(String prompt, Map<String, Object> params) {}

    private final Client client;
    private final Client patient;
    private final Terminal terminal;

    public Delegation(Client client, Terminal terminal) {
        this.client = client;
        this.terminal = terminal;
        patient = client.patient(OUTAGE_LIMIT, () -> terminal.note("The server is away; waiting for it"));
    }

    /** An interrupt cancels the task. */
    public Report run(WorkingTree checkout, Order order) throws IOException, InterruptedException {
        client.get("/tasks?limit=1"); // A wrong address or key is told at once, and before a long upload.
        Path bundle = checkout.bundle();
        var params = new HashMap<>(order.params());
        params.put(
                "bundle",
                new Transfers(patient, terminal)
                        .send("/bundles", bundle, "The repository")
                        .path("id")
                        .asString(""));
        Files.delete(bundle);
        if (order.attempts() != 1) {
            params.put("attempts", order.attempts());
        }
        var submission = new Submission("delegate", new Input(order.prompt(), params), order.budget());
        String once = Ids.fresh("");
        String id = null;
        try {
            id = patient.post("/tasks", submission, once).path("id").asString("");
            terminal.note("Task " + id);
            return follow(id, order.attempts());
        } catch (InterruptedException e) {
            var hurried = client.patient(CANCEL_LIMIT, () -> {});
            try {
                if (id == null) { // It may have arrived all the same, and a repeat gets its id.
                    id = hurried.post("/tasks", submission, once).path("id").asString("");
                }
                hurried.post("/tasks/" + id + "/cancel", Map.of());
                terminal.note("Cancelled task " + id);
            } catch (GarageException failure) {
                terminal.note("The task may still be running. " + failure.getMessage());
            }
            throw e;
        }
    }

    /** The answer to a parked delegation's {@code handoff} question. A bare no closes it. */
    public static JsonNode decision(boolean approved, String instructions) {
        var nodes = Json.MAPPER.getNodeFactory();
        return instructions.isBlank()
                ? nodes.booleanNode(approved)
                : nodes.stringNode("Your request is " + (approved ? "approved. " : "rejected. ") + instructions);
    }

    /** Writes an empty file if nothing was changed. */
    public void savePatch(Report report, Path file) throws IOException, InterruptedException {
        if (report.hasPatch()) {
            new Transfers(patient, terminal)
                    .save(
                            Request.of(
                                    "GET /tasks/{id}/patch",
                                    Json.object().put("id", report.task().id())),
                            file);
        } else {
            Files.write(file, new byte[0]);
        }
    }

    /** Writes each of the task's set-up and test logs that is not empty into {@code directory}. */
    public void saveLogs(Report report, Path directory) throws IOException, InterruptedException {
        for (String kind : List.of("setup_log", "baseline_log", "test_log", "original_test_log")) {
            String route = "/tasks/" + report.task().id() + "/details?max_bytes=65536&kind=" + kind + "&offset=";
            var page = patient.get(route + 0);
            if (page.path("total_bytes").asLong(0) > 0) {
                try (var out = Files.newBufferedWriter(directory.resolve(kind.replace("_log", ".log")))) {
                    out.write(page.path("content").asString(""));
                    while (!page.path("eof").asBoolean(true)) {
                        page = patient.get(route + page.path("next_offset").asLong(0));
                        out.write(page.path("content").asString(""));
                    }
                }
            }
        }
    }

    private Report follow(String id, int attempts) throws InterruptedException {
        var watchers = new ArrayList<Watcher>();
        for (int i = 1; i <= attempts; i++) {
            String lead = attempts == 1 ? "  " : "  " + i + ": ";
            watchers.add(new Watcher(client, attempts == 1 ? id : id + "-" + i, line -> terminal.note(lead + line)));
        }
        watchers.forEach(Watcher::start);
        try {
            var report = await(id, watchers);
            for (var watcher : watchers) {
                watcher.finish();
            }
            return report;
        } finally {
            watchers.forEach(Watcher::close);
            terminal.status("");
        }
    }

    private Report await(String id, List<Watcher> watchers) throws InterruptedException {
        long start = System.nanoTime();
        String phase = "";
        while (true) {
            var task = new Task(patient.get("/tasks/" + id + "?wait_ms=1000"));
            var report = new Report(task);
            // A parked one has its verdict too, and goes on only if a person says so.
            if (task.hasEnded() || task.text("/status").equals("needs_approval")) {
                return report;
            }
            if (!task.text("/status").equals(phase)) {
                phase = task.text("/status");
                terminal.note("Status: " + phase);
            }
            String progress = task.json().path("progress").asString("");
            long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
            terminal.status("%s, %d:%02d, %s".formatted(phase, seconds / 60, seconds % 60, report.cost())
                    + (progress.isEmpty() || progress.equals(phase) ? "" : ", " + progress));
            if (task.isAsking()) { // Here too, in case a proxy holds the event stream back.
                for (var watcher : watchers) {
                    watcher.declineQuestions();
                }
                Thread.sleep(200);
            }
        }
    }
}
