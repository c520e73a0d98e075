package garage.core.agent;

import static java.util.Objects.requireNonNull;

import garage.core.engine.EngineSpec;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.session.Turn;
import java.util.Map;

/** Gives a turn to Garage's own loop, or to the coding CLI that its profile names. */
public record Agents(AgentLoop loop, Map<String, EngineSpec> engines) {
    /** @throws ModelException to fail the turn */
    public void run(Turn turn, Duty duty) throws InterruptedException {
        var model = turn.model();
        String name = model.engine();
        if (name == null) {
            loop.run(turn, duty);
        } else if (engines.containsKey(name)) {
            new ExternalTurn(turn, model, duty.withoutTools()).run(name, requireNonNull(engines.get(name)));
        } else {
            throw new ModelException(new Failure(
                    Failure.Kind.CONFIG,
                    "The server has no engine " + name,
                    "Add it under `engines` in garage.json, or use another profile."));
        }
    }

    /** Returns the agent's last words. For work that only Garage's own loop can do, with its tools and from the conversation as recorded. */
    public String reply(Turn turn, Duty duty) throws InterruptedException {
        if (turn.model().engine() != null) {
            throw new ModelException(new Failure(
                    Failure.Kind.CONFIG,
                    "Another engine cannot speak in a room or hold a seat",
                    "Use a profile without `engine`."));
        }
        return loop.run(turn, duty);
    }
}
