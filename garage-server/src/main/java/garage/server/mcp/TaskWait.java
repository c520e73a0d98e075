package garage.server.mcp;

import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.Json.object;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.server.client.Client;
import garage.server.client.Task;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One call of {@code wait_task}. It waits in the API's long polls, so it asks no more often for waiting longer. */
final class TaskWait {
    private final Client api;
    private final Countdown time;

    private TaskWait(Client api, Duration patience) {
        this.api = api;
        time = new Countdown(patience);
    }

    /** The {@code max_wait_s} of any tool that waits. */
    static Duration patience(ObjectNode values) {
        return Duration.ofSeconds(values.path("max_wait_s").asInt(45));
    }

    static JsonNode run(Client api, ObjectNode values) {
        boolean one = values.has("task_id");
        if (one == values.has("task_ids")) {
            throw GarageException.invalid("Give either `task_id` or `task_ids`");
        }
        var ids = one
                ? List.of(values.get("task_id").asString())
                : values.get("task_ids")
                        .valueStream()
                        .map(JsonNode::asString)
                        .distinct()
                        .toList();
        boolean all = values.path("mode").asString("any").equals("all");
        String view = values.path("view").asString("brief");
        var wait = new TaskWait(api, patience(values));
        var tasks = one ? List.of(wait.poll(ids.getFirst())) : wait.several(ids, all);
        var reply = object().put("done", isDone(tasks, all))
                .put("waited_s", wait.time.elapsed().toMillis() / 1000.0);
        if (one) {
            return reply.set("task", new TaskViews(tasks.getFirst()).named(view));
        }
        var views = reply.putArray("tasks");
        var settled = reply.putArray("settled");
        var pending = reply.putArray("pending");
        for (var task : tasks) {
            views.add(new TaskViews(task).named(view));
            (task.isSettled() ? settled : pending).add(task.id());
        }
        return reply;
    }

    /** Looks first, so that a wrong id is refused before any waiting. */
    private List<Task> several(List<String> ids, boolean all) {
        var tasks = now(ids);
        if (isDone(tasks, all)) {
            return tasks;
        }
        if (all) {
            return tasks.stream()
                    .map(task -> task.isSettled() ? task : poll(task.id()))
                    .toList();
        }
        try (var polls = Executors.newVirtualThreadPerTaskExecutor()) {
            polls.invokeAny(
                    ids.stream().<Callable<Task>>map(id -> () -> poll(id)).toList());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GarageException(UNAVAILABLE, "The wait was cancelled");
        } catch (ExecutionException e) {
            throw e.getCause() instanceof GarageException refusal ? refusal : new IllegalStateException(e);
        }
        return now(ids);
    }

    private static boolean isDone(List<Task> tasks, boolean all) {
        return all ? tasks.stream().allMatch(Task::isSettled) : tasks.stream().anyMatch(Task::isSettled);
    }

    private List<Task> now(List<String> ids) {
        return ids.stream().map(id -> Task.read(api, id, 0)).toList();
    }

    private Task poll(String id) {
        return Task.read(
                api, id, time.left().plusNanos(999_999).toMillis()); // Rounded up, so that it never waits too little.
    }
}
