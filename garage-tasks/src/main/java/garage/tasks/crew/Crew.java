package garage.tasks.crew;

import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.agent.Agents;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.store.Cipher;
import garage.core.store.Documents;
import garage.tasks.Tasks;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A namespace's named agents and all that is built on them. */
public record Crew(NamedAgents named, Memory memory, Secrets secrets, Rooms rooms, Panels panels, Jobs jobs) {
    public static Crew of(
            Documents documents, Cipher cipher, Homes homes, Agents agents, Supplier<Tasks> tasks, Clock clock) {
        var named = new NamedAgents(documents, homes, clock);
        var memory = new Memory(documents, clock);
        return new Crew(
                named,
                memory,
                new Secrets(documents, cipher),
                new Rooms(documents, named, homes, clock),
                new Panels(named, memory, homes, agents, clock),
                new Jobs(documents, named, tasks));
    }

    /** Whether an agent or a room lives in this session. */
    public boolean livesIn(String sessionId) {
        return named.byId(sessionId).isPresent() || rooms.find(sessionId).isPresent();
    }

    /** The names of the agents and rooms that were given this workspace, and can work in no other. */
    public List<String> tiedTo(String workspaceId) {
        return Stream.concat(
                        named.list().stream()
                                .filter(agent -> workspaceId.equals(agent.workspaceId()))
                                .map(NamedAgent::name),
                        rooms.list().stream()
                                .filter(room -> workspaceId.equals(room.workspaceId()))
                                .map(Rooms.Room::name))
                .toList();
    }

    /** Runs a turn of a session that an agent or a room lives in. */
    public void run(Turn turn) throws InterruptedException {
        var room = rooms.find(turn.spec().id());
        if (room.isPresent()) {
            var members = rooms.members(room.get()).stream()
                    .map(agent -> remembering(Persona.of(agent)))
                    .toList();
            new Debate(turn, panels.agents(), members, room.get().maxRounds(), panels.clock()).run();
            return;
        }
        var agent = named.get(turn.spec().id(), NOT_FOUND);
        if (turn.isFresh()
                && !Objects.equals(agent.profileId(), turn.standing().summary().profileId())) {
            turn.record(new SessionEvent.ProfileChanged(agent.profileId()));
        }
        var mail = new Mail(named, agent, turn);
        var secretTools = new SecretTools(secrets, agent.id());
        panels.agents()
                .run(
                        turn,
                        remembering(new Persona(
                                agent,
                                secrets.context(agent.id()),
                                tools -> mail.addedTo(secretTools.addedTo(tools)))));
    }

    private Persona remembering(Persona persona) {
        return persona.with(new MemoryTools(memory, persona.agent().id()), true);
    }
}
