package garage.core.agent;

import garage.core.session.Turn;
import garage.core.tool.ToolOutput;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Notices an agent that makes the same calls and gets the same results, reply after reply. */
final class RepeatGuard {
    private static final int WARN_EVERY = 3;
    /** Far above the warning, since polling for something looks the same. */
    private static final int GIVE_UP_AT = 30;

    private record Round(List<String> calls, List<ToolOutput> outputs) {}

    private @Nullable Round last;
    private int times;

    /** Returns what to tell the model, if anything. */
    Optional<String> after(List<Turn.PendingCall> calls, List<ToolOutput> outputs) {
        var round = new Round(
                calls.stream()
                        .map(pending -> pending.call().name() + pending.call().input())
                        .toList(),
                outputs);
        times = calls.isEmpty() ? 0 : round.equals(last) ? times + 1 : 1;
        last = round;
        if (times == GIVE_UP_AT) {
            throw AgentLoop.failure(
                    "The agent made the same call " + GIVE_UP_AT + " times in a row, with the same result",
                    "Look at what it is doing, then tell it how to go on.");
        }
        return times == 0 || times % WARN_EVERY != 0
                ? Optional.empty()
                : Optional.of("You have repeated the same call " + times
                        + " times, with the same result. Change your approach, or stop and say what is in the way.");
    }
}
