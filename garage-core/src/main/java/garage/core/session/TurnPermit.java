package garage.core.session;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.usage.Allowance;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A turn's place among those running, which its lead and helpers share. It is given up while one of them waits for
 * something outside the turn and none is at work. Thread-safe.
 */
final class TurnPermit {
    private final Allowance allowance;
    private final Semaphore queueing = new Semaphore(1);
    private final Set<Turn> working = new HashSet<>();
    private final Set<Turn> away = new HashSet<>();
    private FairQueue.@Nullable Permit permit;
    private boolean closed;

    TurnPermit(Allowance allowance) {
        this.allowance = allowance;
    }

    /** Returns once the agent may work. */
    void take(Turn agent) throws InterruptedException {
        queueing.acquire();
        try {
            if (!join(agent)) {
                keep(allowance.permit());
            }
        } finally {
            queueing.release();
        }
    }

    /** @param outside false for a wait for the turn's own helpers */
    <T> T without(Turn agent, boolean outside, Turn.Wait<T> wait) throws InterruptedException {
        boolean worked = pause(agent, outside);
        T result;
        try {
            result = wait.result();
        } catch (GarageException e) { // A refusal is a tool's result, and the turn goes on.
            if (worked) {
                take(agent);
            }
            throw e;
        }
        if (worked) {
            take(agent);
        }
        return result;
    }

    /** The turn's permit goes with its lead. */
    synchronized void leave(Turn agent) {
        closed |= !agent.isHelper();
        working.remove(agent);
        away.remove(agent);
        releaseIfUnused();
    }

    private synchronized boolean join(Turn agent) {
        away.remove(agent);
        working.add(agent);
        return permit != null;
    }

    private synchronized void keep(FairQueue.Permit taken) {
        permit = taken;
        releaseIfUnused();
    }

    private synchronized boolean pause(Turn agent, boolean outside) {
        boolean worked = working.remove(agent);
        if (outside) {
            away.add(agent);
        }
        releaseIfUnused();
        return worked;
    }

    private void releaseIfUnused() {
        if (permit != null && (closed || (working.isEmpty() && !away.isEmpty()))) {
            permit.close();
            permit = null;
        }
    }
}
