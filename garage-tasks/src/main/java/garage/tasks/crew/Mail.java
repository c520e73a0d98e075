package garage.tasks.crew;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.permission.Clearance;
import garage.core.session.Command;
import garage.core.session.Turn;
import garage.core.tool.About;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;

/** One turn's messages to other agents. Each goes into the queue of that agent's session. */
final class Mail {
    /** Together these bound what one message of a person's can set off. */
    private static final int MAX_HOPS = 4;

    private static final int MAX_A_TURN = 5;

    @About("Send another agent a message. It does not wait; any answer comes as a message.")
    record Send(@About("Its name") String to, String text) {}

    @About("List the agents that you can send messages to.")
    record Directory() {}

    private final NamedAgents agents;
    private final NamedAgent sender;
    private final Turn turn;
    private int sent;

    Mail(NamedAgents agents, NamedAgent sender, Turn turn) {
        this.agents = agents;
        this.sender = sender;
        this.turn = turn;
    }

    Toolbox addedTo(Toolbox tools) {
        return tools.with("message_agent", Send.class, this::sending)
                .with(
                        "list_crew",
                        Directory.class,
                        _ -> _ -> ToolOutput.of(agents.list().stream()
                                .map(agent -> agent.name() + ": "
                                        + Text.head(
                                                Text.oneLine(requireNonNullElse(agent.title(), agent.description())),
                                                120))
                                .collect(joining("\n"))));
    }

    private Tool sending(Send call) {
        var target = agents.get(call.to(), NOT_FOUND);
        String text = Text.required("text", call.text(), 100_000);
        if (target.id().equals(sender.id())) {
            throw GarageException.invalid("You cannot send yourself a message");
        }
        // The other agent may be allowed more than this one.
        return Tool.needing(Clearance.gated("message_agent", target.name(), null), _ -> {
            if (turn.hops() >= MAX_HOPS || sent >= MAX_A_TURN) {
                return ToolOutput.error("Not sent: a message may be passed on " + MAX_HOPS
                        + " times, and a turn may send " + MAX_A_TURN + ". Give your answer here.");
            }
            sent++;
            agents.session(target.id())
                    .send(
                            Command.Send.relayed(
                                    "[From the agent " + sender.name() + ", not from the user]\n" + text,
                                    turn.hops() + 1),
                            null);
            return ToolOutput.of("Delivered to " + target.name() + ".");
        });
    }
}
