package garage.core.session;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.resource.MemoryAccount;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One watcher's place in a session's stream. The session never waits for it: text that piles up is merged, and a
 * watcher too far behind is cut off, never skipped. Thread-safe.
 */
public final class Subscription implements AutoCloseable {
    private static final int MAX_BACKLOG_CHARS = 8 << 20;

    /** A smaller backlog is normal for a watcher that keeps up, and is not reserved. */
    private static final int MAX_UNRESERVED_CHARS = 64 * 1024;

    private final Audience audience;
    private final StringBuilder text = new StringBuilder();
    private List<Frame> frames = new ArrayList<>();
    private long backlog;
    private boolean taken;
    private MemoryAccount.@Nullable Reservation reservation;
    /** The size of the first frames, or of those last taken: the watcher holds them until it takes more. */
    private long inFlightChars;

    private @Nullable GarageException ended;

    Subscription(Audience audience) {
        this.audience = audience;
    }

    /**
     * The frames that are waiting, or none if the time runs out first.
     *
     * @throws GarageException saying why, once the stream has ended and all its frames have been taken
     */
    public List<Frame> take(Duration patience) throws InterruptedException {
        audience.noteSilence();
        synchronized (this) {
            if (taken) {
                inFlightChars = 0;
                updateReservation();
            }
            long deadline = System.nanoTime() + patience.toNanos();
            while (frames.isEmpty() && text.isEmpty() && deadline - System.nanoTime() > 0) {
                if (ended != null) {
                    throw ended;
                }
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
            flushText();
            var waiting = frames;
            frames = new ArrayList<>();
            inFlightChars += backlog;
            backlog = 0;
            taken = true;
            return waiting;
        }
    }

    @Override
    public void close() {
        audience.remove(this);
        end(new GarageException(UNAVAILABLE, "The stream was closed"));
        synchronized (this) {
            if (reservation != null) {
                reservation.close();
            }
        }
    }

    /** Counts this watcher's unsent frames against its namespace's memory, until it is closed. */
    synchronized void setReservation(MemoryAccount.Reservation framesMemory) {
        reservation = framesMemory;
        framesMemory.resize(getUnsentBytes());
    }

    /** Adds frames for this watcher alone. */
    public synchronized void offer(List<Frame> batch) {
        if (hasRoom()) {
            // The greeting is as long as the history, and is not held against the watcher.
            boolean greeting = !taken && frames.isEmpty();
            flushText();
            frames.addAll(batch);
            long batchChars =
                    batch.stream().mapToLong(frame -> frame.event().length()).sum();
            if (greeting) {
                inFlightChars += batchChars;
            } else {
                backlog += batchChars;
            }
            notifyAll();
        }
    }

    synchronized void offerText(String delta) {
        if (hasRoom()) {
            text.append(delta);
            backlog += delta.length();
            notifyAll();
        }
    }

    synchronized void end(GarageException reason) {
        ended = ended == null ? reason : ended;
        notifyAll();
    }

    private boolean hasRoom() {
        if (backlog > MAX_BACKLOG_CHARS || (backlog > MAX_UNRESERVED_CHARS && !updateReservation())) {
            frames = new ArrayList<>();
            text.setLength(0);
            end(new GarageException(LIMIT_EXCEEDED, "This client fell too far behind; reconnect with its last cursor"));
        }
        return ended == null;
    }

    /** Returns false if the namespace has no memory for the unsent frames. */
    private boolean updateReservation() {
        return reservation == null || reservation.tryResize(getUnsentBytes());
    }

    private long getUnsentBytes() {
        return Character.BYTES * (inFlightChars + backlog);
    }

    private void flushText() {
        if (!text.isEmpty()) {
            frames.add(Frame.passing(new StreamEvent.TextDelta(text.toString())));
            text.setLength(0);
        }
    }
}
