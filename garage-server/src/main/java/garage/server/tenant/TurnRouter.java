package garage.server.tenant;

import garage.core.GarageException;
import garage.core.agent.Agents;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.permission.Rulebook;
import garage.core.session.Agent;
import garage.core.session.SessionSpec;
import garage.core.session.Turn;

/** Decides whose turn a session's is: a task's, a seat's, a named agent's or a room's, or just its own. */
record TurnRouter(Tenant tenant, Agents agents) implements Agent {
    @Override
    public void run(Turn turn) throws InterruptedException {
        requireNoLostEnv(turn);
        var seat = tenant.projects().dutyOf(turn);
        if (turn.spec().taskType() != null) {
            tenant.tasks().run(turn);
        } else if (seat.isPresent()) {
            agents.reply(turn, seat.get());
        } else if (tenant.crew().livesIn(turn.spec().id())) {
            tenant.crew().run(turn);
        } else {
            agents.run(turn, tenant.dutyOf(turn));
        }
    }

    @Override
    public Rulebook rules(SessionSpec session) {
        return tenant.projects().rulesOf(session);
    }

    /** A command that ran without its variables could act on the wrong account or environment. */
    private void requireNoLostEnv(Turn turn) {
        try {
            var workspace = tenant.sessions().get(turn.spec().id()).workspace();
            tenant.workspaces().envelope(workspace).requireNoLostEnv();
        } catch (GarageException e) {
            throw new ModelException(new Failure(
                    Failure.Kind.CONFIG,
                    e.getMessage(),
                    "Set them again: POST /workspaces with its `path`, and a `template` that has this `env`."));
        }
    }
}
