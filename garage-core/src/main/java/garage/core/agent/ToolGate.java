package garage.core.agent;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.model.ToolCall;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.sandbox.Sandbox;
import garage.core.session.SessionEvent;
import garage.core.session.ToolStatus;
import garage.core.session.Turn;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.core.tool.Workbench;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The way of every tool call: validate, decide, run, cap the output, record. */
final class ToolGate implements Workbench {
    static final String INTERRUPTED = "This call was interrupted by a restart of the server, and may have partly run."
            + " It was not run again, and background processes have ended. Check what it did before going on.";

    private static final int MAX_OUTPUT_CHARS = 100_000;
    private static final int MAX_TOGETHER = 8;
    private static final int MAX_CHARS_OF_A_REPLY = 16 << 20;
    private static final ToolOutput NOT_RUN =
            ToolOutput.error("Not run: this reply's earlier calls have returned 16 MB already. Ask for less at once.");

    private final Turn turn;
    private final Turn.PendingCall pending;
    private final Permissions permissions;
    private final Tool tool;
    private final Duty duty;

    private ToolGate(Turn turn, Turn.PendingCall pending, Toolbox toolbox, Duty duty) {
        this.turn = turn;
        this.duty = duty;
        this.pending = pending;
        permissions = new Permissions(turn, pending.call(), requireNonNullElse(pending.startedUnder(), turn.mode()));
        tool = pending.cleared() ? _ -> ToolOutput.error(INTERRUPTED) : bind(toolbox, pending.call());
    }

    /** Runs a reply's calls in order, but neighbours that only read together. Returns their outputs. */
    static List<ToolOutput> pass(Turn turn, List<Turn.PendingCall> calls, Toolbox toolbox, Duty duty)
            throws InterruptedException {
        var outputs = new ArrayList<ToolOutput>();
        long chars = 0;
        while (outputs.size() < calls.size()) {
            int done = outputs.size();
            var next = new ToolGate(turn, calls.get(done), toolbox, duty);
            if (chars > MAX_CHARS_OF_A_REPLY) {
                next.announce();
                outputs.add(next.finish(NOT_RUN));
                continue;
            }
            var together = !next.tool.onlyReads() || !turn.rules().isEmpty()
                    ? List.of(next)
                    : Stream.concat(
                                    Stream.of(next),
                                    calls.subList(done + 1, calls.size()).stream()
                                            .map(call -> new ToolGate(turn, call, toolbox, duty))
                                            .takeWhile(gate -> gate.tool.onlyReads()))
                            .limit(MAX_TOGETHER)
                            .toList();
            together.forEach(ToolGate::announce);
            if (together.size() == 1) {
                outputs.add(next.finish(next.decideAndRun()));
            } else {
                outputs.addAll(runTogether(turn, together));
            }
            chars += outputs.subList(done, outputs.size()).stream()
                    .mapToLong(ToolGate::keptChars)
                    .sum();
        }
        return outputs;
    }

    static SessionEvent finished(String callId, ToolOutput output) {
        return new SessionEvent.ToolFinished(
                callId,
                output.failed() ? ToolStatus.ERROR : ToolStatus.SUCCESS,
                Text.ends(output.text(), MAX_OUTPUT_CHARS),
                output.images());
    }

    @Override
    public Sandbox sandbox() {
        return turn.sandbox();
    }

    @Override
    public PermissionMode mode() {
        return permissions.mode();
    }

    @Override
    public ToolCall call() {
        return pending.call();
    }

    @Override
    public JsonNode ask(Question question) throws InterruptedException {
        return permissions.ask(question);
    }

    private static List<ToolOutput> runTogether(Turn turn, List<ToolGate> gates) throws InterruptedException {
        gates.forEach(
                gate -> turn.defer(new SessionEvent.ToolCleared(gate.call().id())));
        turn.flush();
        var threads = Executors.newVirtualThreadPerTaskExecutor();
        try {
            var running = gates.stream().map(gate -> threads.submit(gate::run)).toList();
            var outputs = new ArrayList<ToolOutput>();
            for (var gate : gates) {
                outputs.add(gate.finish(running.get(outputs.size()).get()));
            }
            return outputs;
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        } finally {
            threads.shutdownNow();
        }
    }

    private static long keptChars(ToolOutput output) {
        return Math.min(output.text().length(), MAX_OUTPUT_CHARS)
                + output.images().stream()
                        .mapToLong(image -> image.data().length())
                        .sum();
    }

    private static Tool bind(Toolbox toolbox, ToolCall call) {
        try {
            return toolbox.bind(call);
        } catch (GarageException e) {
            return _ -> ToolOutput.error(e.getMessage());
        }
    }

    private void announce() {
        if (pending.startedUnder() == null) {
            turn.defer(new SessionEvent.ToolStarted(call().id(), mode()));
        }
    }

    private ToolOutput decideAndRun() throws InterruptedException {
        try {
            permissions.require(tool.clearance(files()));
        } catch (GarageException e) {
            return ToolOutput.error(e.getMessage());
        }
        if (!tool.canResume() && !pending.cleared()) {
            turn.record(new SessionEvent.ToolCleared(call().id()));
        }
        return run();
    }

    private ToolOutput run() throws InterruptedException {
        try {
            return tool.run(this);
        } catch (GarageException e) {
            return ToolOutput.error(e.getMessage());
        }
    }

    private ToolOutput finish(ToolOutput unmasked) {
        var output =
                new ToolOutput(sandbox().getRedactor().scrub(unmasked.text()), unmasked.failed(), unmasked.images());
        duty.witness(call(), output);
        turn.record(finished(call().id(), output));
        return output;
    }
}
