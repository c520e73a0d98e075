package garage.core.session;

import static java.util.Objects.requireNonNull;

import garage.core.model.Conversation;
import garage.core.model.Message;
import garage.core.permission.Grant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One agent's side of a session: what its model is shown, what clients are, and the calls in hand. Guarded with {@link SessionState}. */
final class AgentState {
    /** The start of a list that will not change there, so that checkpoints can share it. */
    record Prefix<T>(List<T> whole, int size) {
        List<T> copy() {
            return new ArrayList<>(whole.subList(0, size));
        }
    }

    /** What a checkpoint keeps of an agent. */
    record Memory(
            AgentState agent,
            Prefix<Message> messages,
            Prefix<HistoryItem> history,
            @Nullable Plan plan,
            List<Todo> checklist,
            SessionEvent.@Nullable Briefed briefed,
            long answerSeq) {}

    final AgentSpec spec;
    final long createdAt;

    final Map<String, Grant> grants = new TreeMap<>();
    /** The names of those loaded in its latest turn. */
    final Set<String> skills = new HashSet<>();
    /** The calls of the latest reply, until all have results. */
    final Map<String, CallProgress> calls = new LinkedHashMap<>();

    List<HistoryItem> history = new ArrayList<>();
    Conversation conversation = new Conversation();
    SessionEvent.@Nullable Briefed briefed;
    /** Whether that has been compared with the workspace. Not in the log, so it is done again after a load. */
    boolean briefingChecked;

    SessionEvent.@Nullable EngineAttached engine;

    @Nullable
    Plan plan;

    /** What a helper was asked to do. */
    @Nullable
    String task;

    List<Todo> checklist = List.of();
    long answerSeq;
    long lastActiveAt;
    int replies;
    int contextPercent;
    int repliesInContext;

    /** Those of the conversation. */
    private List<Message> messages = new ArrayList<>();

    /** An external engine may make more calls before the earlier ones end. Providers want each reply's results right after it. */
    private final List<Message.Reply> unanswered = new ArrayList<>();

    AgentState(AgentSpec spec, long createdAt) {
        this.spec = spec;
        this.createdAt = createdAt;
        lastActiveAt = createdAt;
    }

    CallProgress progress(String callId) {
        return requireNonNull(calls.get(callId), callId);
    }

    void add(Message message) {
        messages.add(message);
        conversation.add(message);
    }

    void dropImages() {
        conversation.dropImages();
        messages = new ArrayList<>(conversation.messages());
    }

    void tell(String text) {
        add(new Message.User(text, List.of()));
    }

    /** A signature covers all that came before it, so none survives a new start. */
    void brief(SessionEvent.Briefed next) {
        if (briefed != null) {
            replace(unsigned(conversation.messages()));
        }
        briefed = next;
    }

    void replace(List<Message> next) {
        conversation = new Conversation();
        messages = new ArrayList<>();
        next.forEach(this::add);
        repliesInContext =
                (int) next.stream().filter(Message.Reply.class::isInstance).count();
    }

    void reply(LogEntry entry, Message.Reply reply) {
        if (unanswered.isEmpty()) {
            add(reply);
        }
        if (!reply.calls().isEmpty()) {
            unanswered.add(reply);
        }
        reply.calls().forEach(call -> calls.put(call.id(), new CallProgress(call)));
        contextPercent =
                (int) Math.min(100, 100 * conversation.tokens() / reply.model().contextLimit());
        answerSeq = reply.text().isBlank() ? answerSeq : entry.seq();
        lastActiveAt = entry.at();
        replies++;
        repliesInContext++;
    }

    HistoryItem.ToolRun start(LogEntry entry, SessionEvent.ToolStarted started) {
        var progress = progress(started.callId());
        progress.mode = started.mode();
        progress.item = history.size();
        history.add(HistoryItem.started(entry, progress.call));
        return requireNonNull(history.getLast().tool());
    }

    /** Null for a call that was never announced. */
    HistoryItem.@Nullable ToolRun finish(LogEntry entry, SessionEvent.ToolFinished finished) {
        var progress = progress(finished.callId());
        progress.result = new Message.Result(
                finished.callId(), finished.output(), finished.status() != ToolStatus.SUCCESS, finished.images());
        if (calls.values().stream().allMatch(call -> call.result != null)) {
            for (int at = 0; at < unanswered.size(); at++) {
                if (at > 0) {
                    add(unanswered.get(at));
                }
                add(new Message.Results(unanswered.get(at).calls().stream()
                        .map(call -> requireNonNull(progress(call.id()).result))
                        .toList()));
            }
            unanswered.clear();
            calls.clear();
        }
        if (progress.mode == null) {
            return null;
        }
        history.set(progress.item, history.get(progress.item).finished(finished, entry.at()));
        return history.get(progress.item).tool();
    }

    /** @param newest how many of the latest messages to leave out */
    Memory remember(int newest) {
        return new Memory(
                this,
                new Prefix<>(messages, messages.size() - newest),
                new Prefix<>(history, history.size() - newest),
                plan,
                checklist,
                briefed,
                answerSeq);
    }

    void recall(Memory memory) {
        var recalled = memory.messages().copy();
        replace(Objects.equals(memory.briefed(), briefed) ? recalled : unsigned(recalled));
        history = memory.history().copy();
        plan = memory.plan();
        checklist = memory.checklist();
        answerSeq = memory.answerSeq();
        engine = null; // Its own record of the conversation cannot be rewound.
    }

    private static List<Message> unsigned(List<Message> messages) {
        return messages.stream()
                .map(message -> message instanceof Message.Reply reply ? reply.unsigned() : message)
                .toList();
    }
}
