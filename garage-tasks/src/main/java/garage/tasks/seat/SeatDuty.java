package garage.tasks.seat;

import static garage.core.ErrorCode.FORBIDDEN;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.agent.Duty;
import garage.core.audit.AuditLog;
import garage.core.model.ToolCall;
import garage.core.permission.Rule;
import garage.core.session.Turn;
import garage.core.tool.About;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A seat's turn. It can read the project's files and use these tools, and nothing else. Each call is checked against its powers as they are then. */
record SeatDuty(Project project, Turn turn) implements Duty {
    private static final Set<String> READING = Set.of("read", "glob", "grep", "ls");

    @About("See the project's agents, its queue and the open needs.")
    record See() {}

    @About("Tell the person in one line how things stand. Once a round.")
    record Say(String text) {}

    @About("Find the person's rules and past decisions on a question.")
    record Recall(String question) {}

    @About("Read the oldest unread reports, up to 10.")
    record ReadReports() {}

    @About("Set a rule for the project's agents. A stricter one holds at once; a looser one waits for the person.")
    record SetRule(
            @About("Such as Edit(deploy/*) or Bash(git push:*)")
            String match,

            Rule.Setting setting) {}

    @About("Send one of your idle agents a message. Its report wakes you.")
    record Prompt(String name, String text) {}

    @About("Read the state and the last words of one of your agents.")
    record Read(String name) {}

    @About("Stop one of your agents.")
    record Stop(String name) {}

    @About("Enlist an agent of this project that is not yet yours.")
    record Own(String name) {}

    @About("Claim a queue item for one of your agents. It counts as an attempt, and an item has two.")
    record Claim(String item, String agent) {}

    @About("Finish a claimed item. Garage runs its proof command; if that fails, the claim ends.")
    record Finish(String item, @Nullable String outcome) {}

    private interface Act<T> {
        Object on(T call, Actor seat) throws InterruptedException;
    }

    private record Offer<T>(String name, Seat.Power needs, Class<T> arguments, Act<T> act) {}

    @Override
    public Toolbox tools(Toolbox usual) {
        var tools = usual.only(READING::contains);
        for (var offer : offers()) {
            tools = adding(tools, offer);
        }
        return tools;
    }

    @Override
    public String context() {
        return "\n\n" + Text.resource(SeatDuty.class, "house-rules.md") + "\n# The person's doctrine\n"
                + project.paper(Desk.Paper.DOCTRINE);
    }

    @Override
    public void witness(ToolCall call, ToolOutput output) {
        if (output.failed() || !READING.contains(call.name())) {
            project.services()
                    .audit()
                    .record(
                            new AuditLog.Act(
                                    actor().name(),
                                    turn.spec().id(),
                                    call.name(),
                                    Text.head(call.input().toString(), 120),
                                    !output.failed(),
                                    output.failed() ? output.text() : null),
                            false);
        }
    }

    private List<Offer<?>> offers() {
        var workers = project.workers();
        return List.of(
                new Offer<>("see_field", Seat.Power.SPEAK, See.class, (_, _) -> new Watch(project).outlook(seat())),
                new Offer<>("say", Seat.Power.SPEAK, Say.class, (call, seat) -> project.say(call.text(), seat)),
                new Offer<>("recall", Seat.Power.SPEAK, Recall.class, (call, _) -> project.recall(call.question())),
                new Offer<>(
                        "read_reports",
                        Seat.Power.SPEAK,
                        ReadReports.class,
                        (_, _) -> project.changing(project.desk()::takeUnread)),
                new Offer<>("raise_need", Seat.Power.SPEAK, Desk.Asked.class, (call, _) -> project.raise(call)),
                new Offer<>(
                        "set_rule",
                        Seat.Power.SPEAK,
                        SetRule.class,
                        (call, seat) -> project.services()
                                .rules()
                                .write(project.id(), new Rule(call.match(), call.setting()), seat)),
                new Offer<>(
                        "prompt_agent",
                        Seat.Power.NUDGE,
                        Prompt.class,
                        (call, seat) -> workers.prompt(call.name(), call.text(), seat)),
                new Offer<>(
                        "read_agent", Seat.Power.NUDGE, Read.class, (call, seat) -> workers.read(call.name(), seat)),
                new Offer<>("start_worker", Seat.Power.ASSIGN, Workers.Start.class, workers::start),
                new Offer<>(
                        "stop_agent", Seat.Power.ASSIGN, Stop.class, (call, seat) -> workers.stop(call.name(), seat)),
                new Offer<>("own_agent", Seat.Power.ASSIGN, Own.class, (call, _) -> workers.own(call.name())),
                new Offer<>(
                        "claim_item",
                        Seat.Power.ASSIGN,
                        Claim.class,
                        (call, seat) -> project.queue().claim(call.item(), call.agent(), seat)),
                new Offer<>(
                        "finish_item",
                        Seat.Power.ASSIGN,
                        Finish.class,
                        // The proof's checkout takes a place among the running of its own.
                        (call, seat) ->
                                turn.withoutPermit(() -> project.queue().finish(call.item(), call.outcome(), seat))));
    }

    private <T> Toolbox adding(Toolbox tools, Offer<T> offer) {
        return tools.with(offer.name(), offer.arguments(), call -> _ -> {
            if (seat().powers().compareTo(offer.needs()) < 0) {
                throw new GarageException(
                        FORBIDDEN,
                        "This needs the power `" + Json.name(offer.needs()) + "`, which only the person can give");
            }
            return ToolOutput.of(Json.text(offer.act().on(call, actor())));
        });
    }

    private Seat seat() {
        return project.seat()
                .filter(seat -> seat.sessionId().equals(turn.spec().id()))
                .orElseThrow(() -> new GarageException(FORBIDDEN, "You no longer hold the seat"));
    }

    private Actor actor() {
        return new Actor("seat:" + project.id(), false);
    }
}
