package garage.core.session;

import static garage.core.ErrorCode.NOT_ACTIVE;
import static java.util.Objects.requireNonNull;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.resource.CpuLimiter;
import garage.core.resource.MemoryAccount;
import garage.core.store.Sql;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A session's log and what is derived from it. An append commits, then changes the state, then tells the watchers.
 * Its monitor guards the state, and is notified of every append.
 */
final class SessionLog {
    /** The heap that a session takes without its state. */
    private static final long BASE_BYTES = 2048;

    /** The heap for each stored byte of a folded log: its text, and the encoded copy for the model. */
    private static final int STATE_FACTOR = 2;

    /** The heap for each stored byte of a log that is being read and encoded again, for a fork or a stream. */
    private static final int COPY_FACTOR = 3;

    private final Session session;
    private final SessionSpec spec;
    private final SessionServices services;
    private final SessionStore store;
    private final Clock clock;
    /** The events that the summary points to, while the session is loaded. */
    private final Map<Long, SessionEvent> recent = new ConcurrentHashMap<>();

    private final Audience audience = new Audience();
    private final ReentrantLock rewindLock = new ReentrantLock();
    private volatile SessionSummary summary;
    /** A cache of the folded log, which is evicted only while no turn is running. */
    private volatile @Nullable SessionState state;
    /** Whether the session has been used, other than by reads, since it was last unloaded. */
    private volatile boolean loaded;
    /** The size of the stored events, or -1 until it is needed. */
    private volatile long logBytes;

    private final AtomicInteger pinCount = new AtomicInteger();
    private final MemoryAccount memory;
    private final MemoryAccount.Reservation reservation;
    /** Why the state could last not be loaded. Requests that queued behind that attempt get the same refusal. */
    private @Nullable GarageException loadRefusal;

    private Countdown loadRetryDelay = new Countdown(Duration.ZERO);
    private @Nullable GarageException closed;
    private volatile long lastUsed;
    /** Known to have no entries, which spares a new session's first message a read. */
    private boolean empty;

    /** The whole log, while the session is being created. It is stored with the session, so until then nobody may add to it. */
    private volatile @Nullable List<LogEntry> unstored;

    SessionLog(Session session, SessionStore.Stored stored, boolean isNew, SessionServices services) {
        this.session = session;
        this.services = services;
        unstored = isNew ? new ArrayList<>() : null;
        this.spec = stored.spec();
        this.summary = stored.summary();
        this.store = services.store();
        this.clock = services.engine().clock();
        logBytes = isNew ? 0 : -1;
        memory = services.allowance().getMemoryAccount();
        reservation = memory.createResidentReservation();
        reservation.resize(BASE_BYTES);
    }

    SessionSummary summary() {
        return summary;
    }

    Standing standing() {
        return new Standing(summary, this::event);
    }

    Audience audience() {
        return audience;
    }

    /** Held while a rewind changes the workspace. Taken before this monitor, never while holding it. */
    ReentrantLock getRewindLock() {
        return rewindLock;
    }

    boolean isStored() {
        return unstored == null;
    }

    /** Tells the watchers of a session that is being created. */
    synchronized void note(SessionEvent event) {
        var current = state();
        var entry = new LogEntry(current.seq + 1, lastUsed, null, event);
        requireNonNull(unstored).add(entry);
        audience.publish(entry, current.apply(entry));
    }

    /** Gives a session that is being created, and has noted nothing, the past of another. */
    synchronized void inherit(List<LogEntry> past) {
        requireNonNull(unstored).addAll(past);
        past.forEach(entry -> summary = summary.after(entry));
        dropState();
    }

    /** Stores a new session, with what has been noted. */
    synchronized void insert(Consumer<Sql> along) {
        requireOpen();
        var noted = requireNonNull(unstored);
        logBytes = store.insert(new SessionStore.Stored(spec, summary), noted, along);
        updateReservation();
        empty = noted.isEmpty();
        unstored = null;
    }

    void requireStored() {
        if (!isStored()) {
            throw new GarageException(NOT_ACTIVE, "The session's workspace is still being set up");
        }
    }

    boolean isLoaded() {
        return loaded;
    }

    /** Whether {@link #unloadIfIdle} has anything to release. */
    boolean holdsResources() {
        return loaded || state != null;
    }

    long getLastUsedMillis() {
        return lastUsed;
    }

    /** The heap that {@link #evictState} would free. Does not block. */
    long getEvictableBytes() {
        return state == null || summary.busy() || !isStored() || pinCount.get() > 0
                ? 0
                : STATE_FACTOR * Math.max(1, logBytes);
    }

    /** Drops the state, which the next use folds again. The session's sandbox and watchers are not affected. */
    synchronized void evictState() {
        if (getEvictableBytes() > 0) {
            dropState();
        }
    }

    /** Runs {@code action} with the state loaded, and with the heap for one more copy of the whole log reserved. */
    <T> T withReservedCopy(Supplier<T> action) {
        pinCount.incrementAndGet(); // Or one waiting reservation would evict the state that another is about to read.
        try (var _ = memory.reserve(peek(_ -> COPY_FACTOR * logBytes))) {
            return action.get();
        } finally {
            pinCount.decrementAndGet();
        }
    }

    /** Loads the state if need be. Use it only while holding this monitor. */
    synchronized SessionState state() {
        requireOpen();
        var current = current();
        loaded = true;
        lastUsed = clock.millis();
        return current;
    }

    /** Reads the state without leaving it loaded. */
    synchronized <T> T peek(Function<SessionState, T> reader) {
        return reader.apply(current());
    }

    /** @param helper whose events they are, if a helper's */
    synchronized void append(@Nullable String helper, List<SessionEvent> given, Consumer<Sql> along) {
        requireStored();
        var current = state();
        var events = current.completed(helper, given);
        var entries = new ArrayList<LogEntry>();
        var next = summary;
        var work = along;
        for (var event : events) {
            entries.add(new LogEntry(current.seq + entries.size() + 1, lastUsed, helper, event));
            next = next.after(entries.getLast());
            if (event instanceof SessionEvent.Charged(var charge)) {
                work = work.andThen(services.ledger().adding(session.bill(charge)));
            }
        }
        long first = current.seq + 1;
        var change = new SessionObserver.Change(
                session,
                summary,
                new Standing(
                        next,
                        seq -> seq >= first
                                ? Optional.of(entries.get((int) (seq - first)).event())
                                : event(seq)),
                helper,
                events);
        long appendedBytes = store.append(
                spec.id(),
                entries,
                next.equals(summary) ? null : next,
                work.andThen(services.gather(observer -> observer.committing(change))));
        empty = false;
        logBytes = logBytes + appendedBytes;
        updateReservation();
        entries.forEach(entry -> recent.put(entry.seq(), entry.event()));
        summary = next;
        recent.keySet().removeIf(seq -> !summary.places().include(seq));
        entries.forEach(entry -> audience.publish(entry, current.apply(entry)));
        notifyAll();
        services.notifyObservers(observer -> observer.committed(change));
    }

    void append(SessionEvent event) {
        append(null, List.of(event), _ -> {});
    }

    /** Waits until the condition holds, the time is up or the log is closed. Returns whether it holds. */
    synchronized boolean await(BooleanSupplier condition, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean() && closed == null && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return condition.getAsBoolean();
    }

    /** Greets with a snapshot, or with every frame after the cursor. No append can come between that and going live. */
    Subscription subscribe(@Nullable Long after) {
        synchronized (this) {
            if (after != null) {
                requireReached(after);
                if (after == Frame.cursorAfter(state().seq)) {
                    return addWatcher(List.of(), true);
                }
            }
        }
        return withReservedCopy(() -> {
            if (after == null) {
                synchronized (this) {
                    return addWatcher(snapshot(), false);
                }
            }
            // The long part is done outside the monitor, where it holds up no turn.
            var replay = new SessionState(spec.createdAt());
            var missed = catchUp(replay, after);
            synchronized (this) {
                requireOpen();
                missed.addAll(catchUp(replay, after));
                return addWatcher(missed, true);
            }
        });
    }

    synchronized void requireReached(long cursor) {
        if (cursor > Frame.cursorAfter(state().seq)) {
            throw GarageException.invalid("`after` is past the end of this session's stream");
        }
    }

    void resync(Subscription watcher) {
        withReservedCopy(() -> {
            synchronized (this) {
                audience.greet(watcher, snapshot(), true);
            }
            return watcher;
        });
    }

    /** Drops the state if nothing has needed it since the cutoff, and returns whether that unloaded the session. */
    synchronized boolean unloadIfIdle(long cutoff) {
        if (summary.busy() || audience.size() > 0) {
            lastUsed = clock.millis();
            return false;
        }
        boolean idle = loaded && lastUsed <= cutoff;
        if (idle || !loaded) {
            loaded = false;
            dropState();
        }
        return idle;
    }

    /** From now on, whatever needs the state is refused with this reason. */
    synchronized void close(GarageException reason) {
        closed = closed == null ? reason : closed;
        reservation.close();
        audience.end(reason);
        notifyAll();
    }

    synchronized void requireOpen() {
        if (closed != null) {
            throw closed;
        }
    }

    synchronized @Nullable GarageException closedBecause() {
        return closed;
    }

    /** Only the last frame has a cursor: a client with part of a snapshot needs a new one. */
    private List<Frame> snapshot() {
        var current = state();
        var frames = new ArrayList<>(CpuLimiter.computeIfLarge(
                logBytes, () -> current.snapshot().stream().map(Frame::passing).toList()));
        frames.add(new Frame(frames.removeLast().event(), Frame.cursorAfter(state().seq)));
        return frames;
    }

    /** Empty once the session has been deleted. */
    private Optional<SessionEvent> event(long seq) {
        return Optional.ofNullable(recent.get(seq))
                .or(() ->
                        store.entries(spec.id(), seq, seq).stream().findFirst().map(LogEntry::event));
    }

    /** Folds the rest of the log into the replay, and returns its frames after the cursor. */
    private List<Frame> catchUp(SessionState replay, long after) {
        var entries = entriesAfter(replay.seq);
        return CpuLimiter.computeIfLarge(replay.seq == 0 ? logBytes : 0, () -> replayFrames(replay, entries, after));
    }

    private static List<Frame> replayFrames(SessionState replay, List<LogEntry> entries, long after) {
        var missed = new ArrayList<Frame>();
        for (var entry : entries) {
            var events = replay.apply(entry);
            if (Frame.cursorAfter(entry.seq() - 1) >= after && Audience.endsDraft(entry)) {
                missed.add(Frame.passing(new StreamEvent.TextClear())); // The watcher may hold part of that draft.
            }
            if (Frame.cursorAfter(entry.seq()) > after) {
                Frame.of(entry.seq(), events).stream()
                        .filter(frame -> frame.cursor() > after)
                        .forEach(missed::add);
            }
        }
        return missed;
    }

    private Subscription addWatcher(List<Frame> frames, boolean resuming) {
        var subscription = audience.add(frames, resuming);
        subscription.setReservation(memory.createTransientReservation());
        return subscription;
    }

    private SessionState current() {
        var known = state;
        if (known != null) {
            return known;
        }
        try {
            long stateBytes = STATE_FACTOR * getLogBytes();
            // A running turn is always loaded, so that it can be resumed and aborted.
            if (!summary.busy() && stateBytes > 0) {
                reserveState(stateBytes);
            }
            var entries = entriesAfter(0);
            var folded = new SessionState(spec.createdAt());
            entries.forEach(folded::apply);
            folded.cutOff = folded.running != null; // A busy session is never unloaded.
            state = folded;
            return folded;
        } finally {
            updateReservation();
        }
    }

    private void reserveState(long stateBytes) {
        if (loadRefusal != null && !loadRetryDelay.isOver()) {
            throw loadRefusal;
        }
        try {
            memory.grow(reservation, BASE_BYTES + stateBytes);
        } catch (GarageException e) {
            loadRefusal = e;
            loadRetryDelay = new Countdown(Duration.ofSeconds(1));
            throw e;
        }
    }

    private synchronized long getLogBytes() {
        if (logBytes < 0) {
            logBytes = store.measureLogBytes(spec.id());
        }
        return logBytes;
    }

    private void dropState() {
        state = null;
        recent.clear();
        updateReservation();
    }

    private void updateReservation() {
        reservation.resize(BASE_BYTES + (state == null ? 0 : STATE_FACTOR * logBytes));
    }

    private List<LogEntry> entriesAfter(long seq) {
        synchronized (this) {
            if (unstored != null) {
                return unstored.stream().filter(entry -> entry.seq() > seq).toList();
            } else if (empty) {
                return List.of();
            }
        }
        return store.entries(spec.id(), seq + 1, Long.MAX_VALUE);
    }
}
