package garage.core.session;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.CREDENTIAL_ERROR;
import static garage.core.ErrorCode.INTERNAL;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.SESSION_EXISTS;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.KeyedLocks;
import garage.core.Threads;
import garage.core.mcp.McpServers;
import garage.core.model.NamespaceModels;
import garage.core.store.Database;
import garage.core.store.DiskReserve;
import garage.core.store.Receipts;
import garage.core.store.Sql;
import garage.core.usage.Allowance;
import garage.core.usage.Ledger;
import garage.core.workspace.Workspaces;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/** One namespace's sessions. Thread-safe. */
public final class Sessions {
    private static final int MAX_CONCURRENT_CHARGES = 64;

    private final Map<String, Session> sessions = new ConcurrentHashMap<>();
    /** Those still being created. They can be watched and deleted, but are not listed. */
    private final Map<String, Session> unfinished = new ConcurrentHashMap<>();

    private final Set<String> places = new HashSet<>();
    private final KeyedLocks ids = new KeyedLocks();
    private final SessionServices services;
    private volatile @Nullable GarageException closed;

    public Sessions(
            Database database,
            Workspaces workspaces,
            Ledger ledger,
            Allowance allowance,
            NamespaceModels models,
            McpServers mcp,
            Engine engine,
            Agent agent) {
        services = new SessionServices(
                new SessionStore(database),
                new Receipts(database, engine.clock()),
                workspaces,
                ledger,
                allowance,
                models,
                mcp,
                engine,
                agent,
                new CopyOnWriteArrayList<>());
        for (var stored : services.store().all()) {
            sessions.put(
                    stored.spec().id(),
                    new Session(stored, false, workspaces.rejoin(stored.spec().workspaceId()), null, services));
        }
        allowance.getMemoryAccount().setCacheEvictor(this::evictStates);
    }

    /** Starts notifying {@code observers} of all that happens from here on. */
    public void start(SessionObserver... observers) {
        services.observers().addAll(List.of(observers));
        billInterruptedCalls();
    }

    /** Bills the calls that the previous process left in flight, by their estimates. Concurrent charges share commits. */
    private void billInterruptedCalls() {
        services.ledger().listPending().stream()
                .gather(Gatherers.mapConcurrent(MAX_CONCURRENT_CHARGES, row -> {
                    var session = sessions.get(row.payer().sessionId());
                    if (session != null) {
                        session.charge(row.charge());
                    } else {
                        DiskReserve.runWithReserve(() -> services.ledger().add(row));
                    }
                    return row.charge().totals();
                }))
                .forEach(services.allowance().spending()::addSpent);
    }

    /** Resumes every turn that the last server left unfinished. */
    public void resumeTurns() {
        all().stream()
                .filter(session -> session.summary().busy())
                .forEach(session -> Thread.startVirtualThread(session::resume));
    }

    public Receipts receipts() {
        return services.receipts();
    }

    /** Holds a place among the namespace's sessions for one that is yet to be created. Refuses past the limit, unless told not to. */
    public void reserve(String id, boolean admitted) {
        synchronized (places) {
            if (!admitted && !places.contains(id)) {
                services.allowance().admitSession(sessions.size() + places.size());
            }
            places.add(id);
        }
    }

    public void release(String id) {
        synchronized (places) {
            places.remove(id);
        }
    }

    /** Without opening the namespace. */
    public static List<SessionSummary> summaries(Database database) {
        return new SessionStore(database)
                .all().stream().map(SessionStore.Stored::summary).toList();
    }

    public static boolean hasUnfinishedTurns(Database database) {
        return new SessionStore(database).anyBusy();
    }

    /** @param answer what the caller is told of the new session; a repeat of the claim is told the same */
    public <T> T create(
            NewSession request, Receipts.@Nullable Claim claim, Class<T> type, Function<Session, T> answer) {
        var credentials = request.credentials();
        services.models().requireKnown(request.model().provider(), BAD_REQUEST);
        services.models().requireKnown(credentials == null ? null : credentials.provider(), CREDENTIAL_ERROR);
        if (request.model().profileId() != null) {
            services.models().requireProfile(request.model().profileId());
        }
        return create(request, List.of(), claim, type, answer);
    }

    /** For a session that no client's request is waiting for. */
    public Session create(NewSession request) {
        return create(request, null, Session.class, session -> session);
    }

    /** A new session with a copy of the source's workspace and conversation, as they are or as of a checkpoint. */
    public <T> T fork(
            Session source,
            @Nullable String checkpoint,
            Receipts.@Nullable Claim claim,
            Class<T> type,
            Function<Session, T> answer) {
        String id = Ids.fresh("s_");
        var spec = source.spec();
        var request = new NewSession(
                id,
                null,
                spec.model(),
                source.summary().mode(),
                source.credentials(),
                source.checkpoints().copying(checkpoint, id),
                spec.budget(),
                null,
                spec.checkpoints());
        if (source.summary().ownKey() && source.credentials() == null) {
            throw new GarageException(
                    CONFLICT,
                    "The session's own provider key was lost in a restart; set or clear its `credentials` first");
        }
        try {
            return source.log()
                    .withReservedCopy(
                            () -> create(request, source.checkpoints().past(checkpoint), claim, type, answer));
        } catch (RuntimeException e) {
            services.workspaces().area().root().discard(Checkpoints.store(services, id));
            throw e;
        }
    }

    private <T> T create(
            NewSession request,
            List<LogEntry> past,
            Receipts.@Nullable Claim claim,
            Class<T> type,
            Function<Session, T> answer) {
        String id = request.id() != null ? request.id() : Ids.fresh("s_");
        return services.receipts().once(claim, type, receipt -> {
            requireFree(id); // Without waiting for the setup of the session that has the id.
            return ids.holding(id, () -> {
                requireFree(id);
                var folder = request.folder() != null
                        ? request.folder()
                        : services.workspaces().area().managed(id);
                var told = new AtomicReference<T>();
                if (request.taskType() == null) {
                    requireUnreserved(id);
                    services.allowance().diskLeft();
                    services.allowance().getMemoryAccount().checkResidentLimit();
                }
                reserve(id, false);
                try {
                    services.workspaces()
                            .open(
                                    folder,
                                    null,
                                    opening -> establish(id, request, past, opening, session -> {
                                        T view = answer.apply(session);
                                        told.set(view);
                                        return sql -> receipt.keep(sql, view);
                                    }));
                } finally {
                    release(id);
                }
                return requireNonNull(told.get());
            });
        });
    }

    public Optional<Session> find(String id) {
        var session = sessions.get(id);
        return Optional.ofNullable(session != null ? session : unfinished.get(id));
    }

    public Session get(String id) {
        return find(id).orElseThrow(() -> new GarageException(NOT_FOUND, "No such session"));
    }

    public Collection<Session> all() {
        return Collections.unmodifiableCollection(sessions.values());
    }

    public List<Session> latestFirst(Predicate<Session> wanted) {
        record Ranked(long activity, Session session) {} // Read once, since it changes under a sort.
        return all().stream()
                .filter(wanted)
                .map(session -> new Ranked(session.summary().lastActivity(), session))
                .sorted(Comparator.comparingLong(Ranked::activity)
                        .reversed()
                        .thenComparing(ranked -> ranked.session().spec().id()))
                .map(Ranked::session)
                .toList();
    }

    public void delete(String id, boolean withWorkspace) {
        var doomed = get(id);
        if (!doomed.isEstablished()) {
            doomed.close(new GarageException(NOT_FOUND, "The session was deleted"));
            services.workspaces().stopSetup(doomed.workspace().path());
        }
        ids.holding(id, () -> {
            var session = sessions.get(id);
            if (session == null) {
                return doomed;
            }
            var along = services.gather(observer -> observer.deleting(session));
            services.workspaces().leave(session.workspace(), withWorkspace, unregister -> {
                session.delete(unregister.andThen(along));
                sessions.remove(id);
            });
            if (session.spec().checkpoints()) {
                services.workspaces().area().root().discard(Checkpoints.store(services, id));
            }
            services.notifyObservers(observer -> observer.deleted(session));
            return session;
        });
    }

    /** Makes the creation of this session fail, if its workspace is being set up. */
    public void stopSetup(String id) {
        Optional.ofNullable(unfinished.get(id))
                .ifPresent(session ->
                        services.workspaces().stopSetup(session.workspace().path()));
    }

    /** Frees the memory and the sandbox of each session that has been neither busy nor watched for this long. */
    public void unloadIdle(Duration idle) {
        long cutoff = services.engine().clock().millis() - idle.toMillis();
        all().stream()
                .filter(session -> session.log().holdsResources())
                .forEach(session -> session.unloadIfIdle(cutoff));
    }

    /** Evicts the least recently used states, each on its own thread so that a locked session delays no other. */
    private long evictStates(long requiredBytes) {
        record Candidate(SessionLog log, long byteCount, long lastUsedMillis) {}
        var candidates = all().stream()
                .map(Session::log)
                .map(log -> new Candidate(log, log.getEvictableBytes(), log.getLastUsedMillis()))
                .filter(candidate -> candidate.byteCount() > 0)
                .sorted(Comparator.comparingLong(Candidate::lastUsedMillis))
                .iterator();
        long evictedBytes = 0;
        while (evictedBytes < requiredBytes && candidates.hasNext()) {
            var candidate = candidates.next();
            Thread.startVirtualThread(candidate.log()::evictState);
            evictedBytes += candidate.byteCount();
        }
        return evictedBytes;
    }

    /** Stops all work where it stands. Whoever is waiting or watching is given the reason. */
    public void close(GarageException reason) {
        closed = reason;
        all().stream().map(session -> session.close(reason)).toList().forEach(Threads::awaitBriefly);
    }

    private void requireFree(String id) {
        if (find(id).isPresent()) {
            throw new GarageException(SESSION_EXISTS, "A session with this id exists");
        }
    }

    private void requireUnreserved(String id) {
        synchronized (places) {
            if (places.contains(id)) {
                throw new GarageException(SESSION_EXISTS, "A task has this id");
            }
        }
    }

    private Session establish(
            String id,
            NewSession request,
            List<LogEntry> past,
            Workspaces.Opening opening,
            Function<Session, Consumer<Sql>> along) {
        long now = services.engine().clock().millis();
        var workspace = opening.workspace();
        if (request.folder() != null) {
            all().stream()
                    .filter(other -> other.spec().checkpoints()
                            && other.workspace().path().equals(workspace.path()))
                    .forEach(other -> other.checkpoints().requireRestoredWorkspace());
        }
        var session = new Session(
                new SessionStore.Stored(
                        new SessionSpec(
                                id,
                                workspace.id(),
                                now,
                                request.model(),
                                request.budget(),
                                request.taskType(),
                                request.checkpoints()),
                        SessionSummary.initial(request.mode(), request.credentials() != null, now)),
                true,
                workspace,
                request.credentials(),
                services);
        session.log().inherit(past);
        unfinished.put(id, session);
        try {
            if (request.setup() != null) {
                session.provision(opening, request.setup());
            }
            opening.register(registration -> session.log().insert(registration.andThen(along.apply(session))));
            services.workspaces().count(workspace);
            synchronized (places) {
                sessions.put(id, session);
                places.remove(id);
            }
        } catch (RuntimeException e) {
            session.close(
                    e instanceof GarageException refusal
                            ? refusal
                            : new GarageException(INTERNAL, "The session could not be created"));
            throw e;
        } finally {
            unfinished.remove(id);
        }
        services.notifyObservers(observer -> observer.created(session));
        if (closed != null) {
            session.close(closed);
        }
        return session;
    }
}
