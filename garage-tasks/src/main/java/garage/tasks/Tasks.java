package garage.tasks;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_ACTIVE;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import garage.core.Countdown;
import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.KeyedLocks;
import garage.core.session.Command;
import garage.core.session.Feed;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.session.Sessions;
import garage.core.session.Standing;
import garage.core.session.Titler;
import garage.core.session.Turn;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Receipts;
import garage.core.store.Sql;
import garage.core.usage.Allowance;
import garage.tasks.webhook.Webhooks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** One namespace's tasks. Each has a session of the same id as its worker. Thread-safe. */
public final class Tasks implements SessionObserver {
    @JsonNaming(SnakeCaseStrategy.class)
    public record Accepted(String id, String type, TaskStatus status, Instant createdAt) {}

    /** @param filesDir the folder of a workspace that results go to */
    public record Services(
            Sessions sessions,
            Function<String, TaskKind> kinds,
            Allowance allowance,
            Webhooks webhooks,
            Feed feed,
            String filesDir,
            Clock clock) {}

    private static final long BASE_TASK_BYTES = 1024;

    private final TaskStore store;
    private final Services services;
    private final Sessions sessions;
    private final Announcer announcer;
    private final Launcher launcher;
    private final NavigableMap<String, Task> tasks = new ConcurrentSkipListMap<>();
    private final List<Task> unsent = new ArrayList<>();
    private final KeyedLocks locks = new KeyedLocks();
    private volatile @Nullable GarageException closed;

    public Tasks(Database database, Cipher cipher, Services services) {
        this.store = new TaskStore(database, cipher);
        this.services = services;
        this.sessions = services.sessions();
        announcer = new Announcer(services.feed(), services.webhooks());
        launcher = new Launcher(store, sessions, services.kinds(), announcer);
        for (var stored : store.all()) {
            var task = addTask(stored.record());
            if (stored.unsent()) {
                unsent.add(task);
            }
        }
    }

    /** Whether opening them would encrypt something that an earlier version stored in plaintext. */
    public static boolean needsMigration(Database database) {
        return !TaskStore.listPlaintextIds(database).isEmpty();
    }

    public static boolean hasUnfinished(Database database) {
        return TaskStore.anyUnsent(database);
    }

    /**
     * The SQL that stores a task which was submitted elsewhere, for use while no server has the namespace open.
     *
     * @param held null unless it is staged
     */
    public static Consumer<Sql> adopting(Database database, Cipher cipher, TaskRecord task, @Nullable Submission held) {
        return new TaskStore(database, cipher).inserting(task, held);
    }

    public static Set<String> idsIn(Database database, Cipher cipher) {
        return new TaskStore(database, cipher)
                .all().stream().map(stored -> stored.record().id()).collect(Collectors.toSet());
    }

    /** By task. */
    public static List<Cipher.Loss> lostCallbacks(Database database, Cipher cipher) {
        return TaskStore.lostCallbacks(database, cipher);
    }

    /** Takes up the tasks that the last server had not yet handed to their workers. */
    public void start() {
        for (var task : unsent) {
            if (sessions.find(task.record.id()).isEmpty()) {
                sessions.reserve(task.record.id(), true);
            }
            launcher.launch(task, () -> store.submission(task.record.id()).orElseThrow(), true);
        }
        unsent.clear();
    }

    /** Returns once the task is on disk. Provisioning follows, so what goes wrong there makes a failed task. */
    public Accepted submit(Submission submission, Receipts.@Nullable Claim claim) {
        return sessions.receipts().once(claim, Accepted.class, receipt -> {
            String id = Ids.fresh("task_");
            try {
                return accept(
                        id,
                        submission,
                        services.kinds().apply(submission.type()).admit(id, submission),
                        receipt);
            } catch (InterruptedException e) {
                throw new GarageException(UNAVAILABLE, "The server is stopping");
            }
        });
    }

    /** For a task that Garage starts. One that another task starts has an id that begins with that one's and a hyphen. Does nothing if it is there already. */
    public void submitOnce(
            String id, Submission submission, Supplier<TaskKind.Admitted> admitted, Consumer<Sql> along) {
        if (!tasks.containsKey(id)) {
            accept(id, submission, admitted.get(), (sql, _) -> along.accept(sql));
        }
    }

    /** Is told the id of each task that changes state or is deleted. It must not block. */
    public void watch(Consumer<String> watcher) {
        announcer.watch(watcher);
    }

    public boolean has(String id) {
        return tasks.containsKey(id);
    }

    public TaskView view(String id) {
        return view(task(id));
    }

    private Accepted accept(
            String id, Submission submission, TaskKind.Admitted admitted, Receipts.Receipt<Accepted> receipt) {
        String callback = submission.callbackUrl() == null
                ? null
                : services.webhooks().checked(submission.callbackUrl(), submission.byAdmin());
        services.allowance().admitWork();
        launcher.requireRoom();
        var record = new TaskRecord(
                id,
                submission.type(),
                Titler.titleOf(submission.prompt()),
                services.clock().millis(),
                admitted.contract(),
                admitted.spec(),
                submission.deferred(),
                callback,
                null);
        var accepted = new Accepted(id, record.type(), TaskStatus.QUEUED, Instant.ofEpochMilli(record.createdAt()));
        sessions.reserve(id, false);
        try {
            store.insert(record, submission, sql -> receipt.keep(sql, accepted));
        } catch (RuntimeException e) {
            sessions.release(id);
            throw e;
        }
        var task = addTask(record);
        announcer.changed(task, TaskStatus.QUEUED);
        launcher.launch(task, () -> submission, false);
        return accepted;
    }

    /** Answers as soon as the task is waiting for its caller, or when the time is up. */
    public TaskView await(String id, Duration patience) throws InterruptedException {
        return await(id, patience, view -> view.status().awaitsCaller());
    }

    public TaskView await(String id, Duration patience, Predicate<TaskView> until) throws InterruptedException {
        var time = new Countdown(patience);
        while (true) {
            var change = task(id).nextChange();
            var view = view(task(id));
            if (until.test(view) || !change.await(time.left().toNanos(), TimeUnit.NANOSECONDS)) {
                return view;
            }
            if (closed != null) {
                throw closed;
            }
        }
    }

    /** Newest first. A null type is any. */
    public List<String> idsOfType(@Nullable String type) {
        return tasks.values().stream()
                .map(task -> task.record)
                .filter(record -> type == null || record.type().equals(type))
                .sorted(Comparator.comparingLong(TaskRecord::createdAt).reversed())
                .map(TaskRecord::id)
                .toList();
    }

    /** Those that this one started, and that they did. */
    public List<String> idsBeneath(String id) {
        return List.copyOf(tasks.subMap(id + "-", id + ".").keySet());
    }

    public List<TaskView> views(List<String> ids) {
        return ids.stream()
                .flatMap(id -> Stream.ofNullable(tasks.get(id)))
                .map(this::view)
                .toList();
    }

    /** A worker goes by its task's title. */
    public @Nullable String titleOf(Session session) {
        var task = session.spec().taskType() == null
                ? null
                : tasks.get(session.spec().id());
        return task == null ? session.summary().title() : task.record.title();
    }

    public TaskRecord record(String id) {
        return task(id).record;
    }

    /** Before its kind has added to it. */
    public TaskView plainView(String id) {
        return plain(task(id).record, session(id).map(Session::standing).orElse(null));
    }

    public void updateSpec(String id, Function<TaskRecord, JsonNode> change) {
        var task = task(id);
        locks.hold(id, () -> {
            var next = task.record.with(change.apply(task.record));
            store.update(next);
            task.record = next;
        });
        announcer.changed(task, view(task).status());
    }

    /** Stops it in whatever state it is. Its workspace stays. */
    public void cancel(String id) {
        var task = task(id);
        task.cancelled = true;
        launcher.stop(task);
        var session = session(id);
        if (task.record.error() == null
                && session.filter(worker -> worker.summary().messages() > 0).isEmpty()) {
            launcher.fail(task, GarageException.invalid(TaskRecord.CANCELLED));
        }
        session.ifPresent(worker -> {
            while (worker.summary().busy()) {
                worker.execute(new Command.Abort());
            }
        });
        kind(task.record).cancelled(task.record);
    }

    /** Refuses with this code while the task has no workspace. */
    public Session worker(String id, ErrorCode otherwise) {
        var task = task(id);
        return session(id)
                .orElseThrow(() -> new GarageException(
                        otherwise,
                        task.record.error() == null
                                ? "The task's workspace is still being set up"
                                : "The task failed before it had a workspace"));
    }

    public void startStaged(String id) {
        if (!task(id).record.deferred()) {
            throw new GarageException(CONFLICT, "This task was not deferred");
        }
        var session = worker(id, NOT_ACTIVE);
        locks.holding(id, () -> {
            var submission = store.submission(id)
                    .orElseThrow(() -> new GarageException(CONFLICT, "This task has been started already"));
            services.allowance().admitWork();
            return launcher.sendPrompt(session, submission);
        });
    }

    public void followUp(String id, Command.Send message, Receipts.@Nullable Claim claim) {
        worker(id, NOT_ACTIVE).send(message, claim);
    }

    public void answer(String id, String questionId, JsonNode answer) {
        var session = worker(id, NOT_ACTIVE);
        var question = session.standing()
                .question()
                .map(TaskQuestion::of)
                .filter(open -> open.id().equals(questionId))
                .orElseThrow(() -> new GarageException(NOT_FOUND, "No open question has this id"));
        session.execute(new Command.AnswerSlot(questionId, question.answer(answer)));
    }

    /** With its session and its workspace. */
    public void delete(String id) {
        var task = tasks.get(id);
        if (task == null) {
            return;
        }
        task.withdrawn = true;
        launcher.stop(task);
        if (session(id).isPresent()) {
            sessions.delete(id, true);
        } else {
            store.delete(id);
            forget(id);
        }
    }

    public void run(Turn turn) throws InterruptedException {
        var task = task(turn.spec().id()).record;
        kind(task).run(task, turn);
    }

    public void close(GarageException reason) {
        closed = reason;
        launcher.close();
        tasks.values().forEach(task -> task.changed(null));
    }

    @Override
    public void created(Session session) {
        taskOf(session)
                .filter(task -> task.record.deferred())
                .ifPresent(task -> announcer.changed(task, TaskStatus.STAGED));
    }

    /** The webhook is committed with the event that it reports, so no crash can come between them. */
    @Override
    public Consumer<Sql> committing(Change change) {
        var after = change.after().summary();
        boolean due = (change.before().busy() && !after.busy())
                || (after.openSlot() != 0 && after.openSlot() != change.before().openSlot());
        return taskOf(change.session())
                .filter(task -> due && task.record.callback() != null)
                .map(task -> announcer.notifying(task.record, view(task.record, change.after())))
                .orElse(_ -> {});
    }

    @Override
    public void committed(Change change) {
        var after = change.after().summary();
        if (after.busy() != change.before().busy()
                || after.openSlot() != change.before().openSlot()) {
            taskOf(change.session())
                    .ifPresent(task -> announcer.changed(
                            task,
                            !services.feed().isWatched()
                                    ? null
                                    : view(task.record, change.after()).status()));
        }
    }

    @Override
    public Consumer<Sql> deleting(Session session) {
        return taskOf(session).map(task -> store.deleting(task.record.id())).orElse(_ -> {});
    }

    @Override
    public void deleted(Session session) {
        taskOf(session).ifPresent(task -> forget(task.record.id()));
    }

    /** A task stays on the heap until it is deleted, so it counts against the namespace's memory. */
    private Task addTask(TaskRecord record) {
        var task = new Task(record, services.allowance().getMemoryAccount().createResidentReservation());
        task.memory.resize(BASE_TASK_BYTES + (record.spec() == null ? 0 : 2L * Json.bytes(record.spec()).length));
        tasks.put(record.id(), task);
        return task;
    }

    private void forget(String id) {
        var task = tasks.remove(id);
        if (task != null) {
            task.memory.close();
            task.withdrawn = true;
            kind(task.record).deleted(task.record);
            announcer.deleted(task);
        }
    }

    private TaskView view(Task task) {
        var record = task.record;
        return view(record, session(record.id()).map(Session::standing).orElse(null));
    }

    private TaskView view(TaskRecord task, @Nullable Standing standing) {
        return kind(task).project(task, plain(task, standing), standing);
    }

    private TaskView plain(TaskRecord task, @Nullable Standing standing) {
        return session(task.id())
                .filter(_ -> standing != null
                        && (task.error() == null || standing.summary().messages() > 0))
                .map(session -> TaskView.of(task, requireNonNull(standing), session.exchange(services.filesDir())))
                .orElseGet(() -> TaskView.of(task));
    }

    /** Empty until its workspace has been set up. */
    public Optional<Session> session(String id) {
        return sessions.find(id).filter(Task::isWorker);
    }

    private TaskKind kind(TaskRecord task) {
        return services.kinds().apply(task.type());
    }

    private Optional<Task> taskOf(Session session) {
        return session.spec().taskType() == null
                ? Optional.empty()
                : Optional.ofNullable(tasks.get(session.spec().id()));
    }

    private Task task(String id) {
        var task = tasks.get(id);
        if (task == null) {
            throw new GarageException(NOT_FOUND, "No such task");
        }
        return task;
    }
}
