package garage.tasks.crew;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import garage.core.Text;
import garage.core.agent.Agents;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.session.Floor;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import java.time.Clock;
import java.util.List;

/**
 * One turn of a room. The members speak in order, each seeing only the transcript, until all have passed or the rounds
 * are used up. They take turns at one session, so that its queue, questions, budget, abort and recovery are the room's.
 */
record Debate(Turn turn, Agents agents, List<Persona> members, int rounds, Clock clock) {
    static final int MAX_MEMBERS = 6;
    static final int MAX_ROUNDS = 10;
    private static final int MAX_SHOWN = 60_000;

    void run() throws InterruptedException {
        if (members.isEmpty()) {
            throw new ModelException(new Failure(Failure.Kind.CONFIG, "The room has no members left", "Give it some."));
        }
        if (turn.floor().inThisTurn() == 0) {
            turn.record(new SessionEvent.Spoke(
                    "user", null, turn.requests().getFirst().text(), clock.millis()));
        }
        for (var floor = turn.floor(); !isOver(floor); floor = turn.floor()) {
            var member = members.get((floor.inThisTurn() - 1) % members.size());
            var agent = member.agent();
            if (!floor.given()) {
                turn.defer(new SessionEvent.ProfileChanged(agent.profileId()));
                turn.record(new SessionEvent.Addressed(agent.name(), prompt(floor.remarks(), agent)));
            }
            String said = agents.reply(turn, member).strip();
            turn.record(new SessionEvent.Spoke(
                    agent.name(), agent.id(), said.matches("(?i)\\W*pass\\W*|") ? null : said, clock.millis()));
        }
    }

    /** Without the passes. */
    static List<SessionEvent.Spoke> transcript(List<SessionEvent.Spoke> remarks) {
        return remarks.stream().filter(remark -> remark.text() != null).toList();
    }

    private boolean isOver(Floor floor) {
        int spoken = floor.inThisTurn() - 1;
        return spoken >= rounds * members.size()
                || (spoken >= members.size()
                        && floor.remarks().reversed().stream()
                                .limit(members.size())
                                .allMatch(remark -> remark.text() == null));
    }

    private String prompt(List<SessionEvent.Spoke> remarks, NamedAgent speaker) {
        // Indented, so that nobody's words can pass for another's.
        String transcript = transcript(remarks).stream()
                .map(remark ->
                        remark.speaker() + ":\n" + requireNonNull(remark.text()).indent(4))
                .collect(joining());
        return "You are in a room with the user and "
                + members.stream().map(member -> member.agent().name()).collect(joining(", "))
                + ". So far:\n\n" + Text.ends(transcript, MAX_SHOWN) + "\nIt is your turn, " + speaker.name()
                + ". Your final message goes to the room. If you have nothing to add, reply with the one word PASS.";
    }
}
