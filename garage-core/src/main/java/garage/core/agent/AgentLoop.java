package garage.core.agent;

import garage.core.Text;
import garage.core.knowledge.Knowledge;
import garage.core.model.Briefing;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.model.ModelException;
import garage.core.model.Prompt;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.tool.Toolbox;
import java.time.Clock;
import java.util.function.Supplier;

/** Garage's own agent: ask the model, run its tools, and go on until it answers without calling any. */
public final class AgentLoop {
    private static final int MAX_REPLIES = 2000;
    private static final int MAX_GARBLED = 3;
    private static final String EMPTY_REPLY =
            "Your reply was empty. Go on with the task, or if it is done, give your final answer.";

    private final Toolbox workspaceTools = Toolbox.standard();
    private final String instructions = Text.resource(AgentLoop.class, "instructions.md");
    private final Clock clock;

    public AgentLoop(Clock clock) {
        this.clock = clock;
    }

    /** Takes the turn from wherever it stands to its end, and returns the agent's last words. */
    String run(Turn turn, Duty duty) throws InterruptedException {
        var compactor = new Compactor(turn);
        if (!turn.isHelper() && !open(turn, compactor)) {
            return "";
        }
        var toolbox = duty.tools(new AgentTools(turn, this::help).addedTo(workspaceTools));
        if (!turn.mcp().status().isEmpty()) {
            turn.announceMcp(turn.mcp().status());
        }
        var specs = toolbox.specs();
        String owed = duty.context();
        Supplier<Briefing> briefing = () -> turn.briefing(
                specs,
                owed,
                () -> new Briefing(
                        new Prompt(duty.instructions(instructions), specs),
                        turn.sandbox().getRedactor().scrub(Briefer.context(turn, toolbox, clock.getZone()) + owed)));
        var repeats = new RepeatGuard();
        var calls = turn.pendingCalls();
        boolean nudged = false;
        int garbled = 0;
        for (int replies = 0; ; replies++) {
            repeats.after(calls, ToolGate.pass(turn, calls, toolbox, duty))
                    .ifPresent(warning -> turn.record(new SessionEvent.Nudged(warning, false)));
            if (replies == MAX_REPLIES) {
                throw failure(
                        "The turn did not end within " + MAX_REPLIES + " replies",
                        "Look at what the agent is doing, then tell it how to go on.");
            }
            if (garbled == MAX_GARBLED) {
                throw failure(
                        "The model's tool calls were unreadable or cut off " + MAX_GARBLED + " times in a row",
                        "Ask for smaller steps, or try another model.");
            }
            // If the last word is the agent's own, a restart came while it waited for its helpers.
            takeNews(turn, replies == 0 && turn.conversation().messages().getLast() instanceof Message.Reply);
            var reply = compactor.reply(briefing);
            garbled = reply.calls().stream().anyMatch(call -> call.fault() != null) ? garbled + 1 : 0;
            turn.defer(new SessionEvent.Replied(reply));
            if (reply.stop() == Message.Stop.REFUSED) {
                throw createRefusalFailure(reply);
            }
            calls = reply.calls().stream()
                    .map(call -> new Turn.PendingCall(call, null, false))
                    .toList();
            boolean silent = reply.isEmpty() && !duty.isDischarged();
            if (calls.isEmpty() && !takeNews(turn, true)) {
                if (reply.stop() == Message.Stop.OUT_OF_TOKENS) {
                    throw failure(
                            "The model's answer was cut off at its token limit",
                            "Ask it to go on, or to write the answer to a file.");
                }
                if (silent && nudged) {
                    throw failure("The model gave two empty replies", "Send the message again, or try another model.");
                }
                String nudge = silent ? EMPTY_REPLY : duty.reminder();
                if (nudge == null) {
                    return reply.text();
                }
                turn.record(new SessionEvent.Nudged(nudge, !silent));
            }
            nudged = silent;
        }
    }

    static ModelException failure(String message, String hint) {
        return new ModelException(new Failure(Failure.Kind.UPSTREAM, message, hint));
    }

    private String help(Turn helper) throws InterruptedException {
        return run(helper, Duty.NONE);
    }

    /** Acts on the message's commands and mentions. Returns whether there is anything left for the model to answer. */
    private boolean open(Turn turn, Compactor compactor) throws InterruptedException {
        String message = turn.requests().getFirst().text();
        if (SlashCommand.of(message).filter(SlashCommand::compacts).isPresent()) {
            turn.defer(compactor.compact(false));
            return false;
        }
        if (turn.isFresh()) {
            for (var expanded :
                    SlashCommand.expand(message, new Knowledge(turn.sandbox().files()))) {
                String text = turn.sandbox().getRedactor().scrub(expanded.text());
                turn.defer(new SessionEvent.Expanded(expanded.name(), expanded.skill(), text));
            }
            turn.flush();
        }
        turn.keepQueued(
                text -> SlashCommand.actsOn(text, new Knowledge(turn.sandbox().files())));
        turn.team().resume(this::help);
        return true;
    }

    /** Steering messages and helpers' reports. Returns whether there were any. */
    private static boolean takeNews(Turn turn, boolean waiting) throws InterruptedException {
        if (turn.isHelper()) {
            return false;
        }
        do {
            boolean steered = turn.takeSteering();
            if (turn.team().hear() || steered) {
                return true;
            }
        } while (waiting && turn.team().awaitNews());
        return false;
    }

    private static ModelException createRefusalFailure(Message.Reply reply) {
        return new ModelException(new Failure(
                Failure.Kind.UPSTREAM,
                "The model declined to answer",
                reply.text().isBlank() ? null : Text.head(reply.text(), 500),
                "Rephrase the request.",
                null));
    }
}
