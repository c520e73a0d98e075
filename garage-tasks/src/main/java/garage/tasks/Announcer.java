package garage.tasks;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.core.session.Feed;
import garage.core.store.Sql;
import garage.tasks.webhook.Webhooks;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells of a task's changes: to those who wait for it, to the namespace's feed, and to its callback. Thread-safe. */
final class Announcer {
    /** What the feed is told. A deleted task has no status. */
    @JsonInclude(NON_NULL)
    record Announcement(String type, String id, @Nullable TaskStatus status) {}

    private final Feed feed;
    private final Webhooks webhooks;
    private final List<Consumer<String>> watchers = new CopyOnWriteArrayList<>();

    Announcer(Feed feed, Webhooks webhooks) {
        this.feed = feed;
        this.webhooks = webhooks;
    }

    void watch(Consumer<String> watcher) {
        watchers.add(watcher);
    }

    /** The SQL that puts this view in the outbox, to be committed with the change that it reports. */
    Consumer<Sql> notifying(TaskRecord task, TaskView view) {
        return task.callback() == null
                ? _ -> {}
                : webhooks.enqueuing(task.id(), task.callback(), Json.name(view.status()), Json.text(view));
    }

    /** @param status null if the feed has no reader */
    void changed(Task task, @Nullable TaskStatus status) {
        String id = task.record.id();
        if (task.changed(status) && status != null) {
            feed.publish(new Announcement("task", id, status));
        }
        watchers.forEach(watcher -> watcher.accept(id));
        if (task.record.callback() != null) {
            webhooks.send(id);
        }
    }

    void deleted(Task task) {
        String id = task.record.id();
        task.changed(null);
        feed.publish(new Announcement("task_deleted", id, null));
        watchers.forEach(watcher -> watcher.accept(id));
    }
}
