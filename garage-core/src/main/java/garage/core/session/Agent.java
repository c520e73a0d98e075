package garage.core.session;

import garage.core.permission.Rulebook;

/** Runs turns. */
public interface Agent {
    /**
     * Takes the turn from wherever it stands, which after a restart may be anywhere, and returns when it is done.
     *
     * @throws garage.core.model.ModelException to fail the turn
     */
    void run(Turn turn) throws InterruptedException;

    /** The rules that this session's tool calls are judged by. */
    Rulebook rules(SessionSpec session);
}
