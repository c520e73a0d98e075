package garage.core.session;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.Seeded;
import garage.core.model.Failure;
import garage.core.model.Image;
import garage.core.model.Message;
import garage.core.model.ModelInfo;
import garage.core.model.ToolCall;
import garage.core.model.Usage;
import garage.core.permission.Answer;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.usage.Charge;
import garage.core.usage.Price;
import garage.core.workspace.FileExchange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SessionStateTest {
    private static final ModelInfo MODEL = new ModelInfo("test", "model", 1000);

    private SessionState live;
    private SessionSummary summary;
    private final List<LogEntry> log = new ArrayList<>();
    private final List<String> told = new ArrayList<>();

    @Test
    void whateverHappensReplayAgreesWithLifeAndEveryCallIsAnswered() {
        Seeded.forAll(300, random -> {
            live = new SessionState(0);
            summary = SessionSummary.initial(PermissionMode.NORMAL, false, 0);
            log.clear();
            told.clear();
            var held = new HashMap<String, List<Object>>();
            for (int steps = random.nextInt(80); steps > 0; steps--) {
                live.completed(null, next(random)).forEach(this::append);

                assertThat(summary.unfinished()).isEqualTo(live.queue.size() + (live.running == null ? 0 : 1));
                assertThat(summary.places().answer()).isEqualTo(live.active.answerSeq);
                live.checkpoints.forEach((id, saved) -> {
                    var memory = saved.agents().get(saved.activeId());
                    List<Object> holds =
                            List.of(memory.messages().copy(), memory.history().copy());
                    assertThat(holds).isEqualTo(held.computeIfAbsent(id, _ -> holds));
                });
                assertThat(summary.openSlot() != 0).isEqualTo(!live.slots.isEmpty());
                if (live.running == null) {
                    assertThat(live.active.calls).isEmpty();
                    assertThat(live.slots).isEmpty();
                    assertThat(live.active.history)
                            .noneMatch(
                                    item -> item.tool() != null && item.tool().status() == ToolStatus.RUNNING);
                }
            }
            var replayed = new SessionState(0);
            var retold = new ArrayList<String>();
            for (var entry : log) {
                var stored = Json.read(Json.text(entry.event()), SessionEvent.class);
                assertThat(stored).isEqualTo(entry.event());
                replayed.apply(new LogEntry(entry.seq(), entry.at(), null, stored))
                        .forEach(event -> retold.add(Json.text(event)));
            }
            assertThat(retold).isEqualTo(told);
            assertThat(replayed.snapshot()).isEqualTo(live.snapshot());
            assertThat(Json.read(Json.text(summary), SessionSummary.class)).isEqualTo(summary);
        });
    }

    @Test
    void anAnswerWithNoTurnRunningFolds() {
        var late = new LogEntry(1, 0, null, new SessionEvent.SlotClosed("slot", Answer.of(true)));
        assertThat(new SessionState(0).apply(late)).containsExactly(new StreamEvent.SlotResolved("slot"));
    }

    @Test
    void minutesLeaveOutDowntimeAndWhatAForkInherits() {
        var state = new SessionState(1000);
        var calls = Stream.of("inherited", "own", "cut")
                .map(id -> new ToolCall(id, "tool", Json.MAPPER.createObjectNode(), null))
                .toList();
        BiConsumer<Integer, SessionEvent> commit = (at, given) -> state.completed(null, List.of(given))
                .forEach(event -> state.apply(new LogEntry(state.seq + 1, at, null, event)));
        Function<String, SessionEvent> finished =
                id -> new SessionEvent.ToolFinished(id, ToolStatus.SUCCESS, "", List.of());
        commit.accept(0, new SessionEvent.MessageQueued("m", new Message.User("hello", List.of()), false, false, 0));
        commit.accept(0, new SessionEvent.TurnStarted());
        commit.accept(
                0,
                new SessionEvent.Replied(new Message.Reply(MODEL, "", null, calls, Message.Stop.FINISHED, null, null)));
        commit.accept(0, new SessionEvent.ToolCleared("inherited"));
        commit.accept(900, finished.apply("inherited"));
        commit.accept(1000, new SessionEvent.ToolCleared("own"));
        commit.accept(1030, finished.apply("own"));
        commit.accept(1030, new SessionEvent.ToolCleared("cut"));
        state.cutOff = true;
        commit.accept(9000, finished.apply("cut"));

        assertThat(state.workedMs).isEqualTo(30);
    }

    private void append(SessionEvent event) {
        var entry = new LogEntry(log.size() + 1, log.size(), null, event);
        log.add(entry);
        summary = summary.after(entry);
        var events = live.apply(entry);
        events.forEach(each -> told.add(Json.text(each)));
        assertThat(Frame.of(entry.seq(), events))
                .allMatch(frame -> frame.cursor() > Frame.cursorAfter(entry.seq() - 1)
                        && frame.cursor() < Frame.cursorAfter(entry.seq()));
    }

    /** Something that could happen next. */
    private List<SessionEvent> next(Random random) {
        var failure = new Failure(
                Seeded.pick(random, Failure.Kind.values()), "failed", null, "hint", Seeded.pick(random, null, 3L));
        int dice = random.nextInt(20);
        if (dice < 2 || (live.running == null && live.queue.isEmpty())) {
            return List.of(new SessionEvent.MessageQueued(
                    "m" + log.size(),
                    new Message.User("hello", List.of(new Image("AA==", "image/png"))),
                    false,
                    random.nextBoolean(),
                    0));
        } else if (dice == 2) {
            return List.of(
                    new SessionEvent.GrantChanged("key", Seeded.pick(random, null, Grant.DENIED)),
                    new SessionEvent.ModeChanged(PermissionMode.AUTO),
                    new SessionEvent.OwnKeyChanged(random.nextBoolean()),
                    new SessionEvent.Charged(new Charge(
                            Charge.Purpose.TURN,
                            "test",
                            "model",
                            new Usage(5, 1, 2, 0),
                            Seeded.pick(random, null, new Price(1, 2, 0.1, 1.25)),
                            random.nextBoolean(),
                            7)),
                    new SessionEvent.Progressed("half"),
                    new SessionEvent.Delivered(new Delivery(
                            "made", List.of(new FileExchange.Listed("a", 1, Instant.ofEpochMilli(1234))), null)));
        } else if (live.running == null && dice < 6 && !live.checkpoints.isEmpty()) {
            var saved = List.copyOf(live.checkpoints.values()).get(random.nextInt(live.checkpoints.size()));
            return List.of(
                    new SessionEvent.Checkpointed("left" + log.size(), "files"),
                    new SessionEvent.Rewound(
                            saved.checkpoint().id(),
                            saved.agents().get(saved.activeId()).answerSeq()),
                    new SessionEvent.Restored());
        } else if (live.running == null && dice < 8) {
            return List.of(
                    new SessionEvent.AgentAdded(
                            new AgentSpec("a" + log.size(), "label", "role", null, List.of("read"))),
                    new SessionEvent.AgentSwitched("a" + log.size(), 0));
        } else if (live.running == null) {
            return List.of(
                    new SessionEvent.TurnStarted(),
                    new SessionEvent.Checkpointed("cp" + log.size(), "files"),
                    new SessionEvent.Briefed("id", "context"));
        } else if (dice > 16 && live.active.calls.isEmpty()) {
            return !live.queue.isEmpty()
                    ? List.of(new SessionEvent.Joined(live.queue.getLast().id()))
                    : List.of(
                            new SessionEvent.Compacted(new Message.User("summary", List.of())),
                            new SessionEvent.Planned("title", "body"),
                            new SessionEvent.Listed(List.of(new Todo("1", "do", "doing", Todo.Status.PENDING))));
        } else if (dice == 3) {
            return live.cutShort(
                    ToolStatus.ABORTED,
                    "Stopped.",
                    Seeded.pick(
                            random,
                            new SessionEvent.TurnEnded(Outcome.ABORTED, null),
                            new SessionEvent.TurnEnded(Outcome.ERROR, failure)));
        }
        var open = live.active.calls.values().stream()
                .filter(call -> call.result == null)
                .findFirst();
        return open.isPresent() ? List.of(advance(open.get(), random)) : reply(random);
    }

    private List<SessionEvent> reply(Random random) {
        var input = Json.MAPPER.readTree("{\"a\": null, \"b\": [1.5, 12345678901234567890]}");
        var calls = IntStream.range(0, random.nextInt(3))
                .mapToObj(n -> new ToolCall("call" + n, "tool", input, Seeded.pick(random, null, "fault")))
                .toList();
        var reply = new Message.Reply(
                MODEL,
                Seeded.pick(random, "", "said"),
                null,
                calls,
                Message.Stop.FINISHED,
                Seeded.pick(random, null, input),
                Seeded.pick(random, null, new Usage(5, 1, 2, 0)));
        return !calls.isEmpty()
                ? List.of(new SessionEvent.Replied(reply))
                : List.of(
                        new SessionEvent.Replied(reply),
                        reply.isEmpty()
                                ? new SessionEvent.Nudged("Go on", random.nextBoolean())
                                : new SessionEvent.TurnEnded(Outcome.OK, null));
    }

    private SessionEvent advance(CallProgress call, Random random) {
        String id = call.call.id();
        if (call.mode == null) {
            return new SessionEvent.ToolStarted(id, PermissionMode.NORMAL);
        } else if (!live.slots.isEmpty() && random.nextInt(4) > 0) { // After a restart it may go on without asking.
            var slot = live.slots.values().iterator().next();
            var answer = slot.renderer() == Question.Renderer.INFO
                    ? Answer.of(null)
                    : Seeded.pick(random, Answer.of(Json.tree("yes")), new Answer.Rejected(null));
            return new SessionEvent.SlotClosed(slot.slotId(), slot.question().checked(answer));
        } else if (call.slotIds.isEmpty() && random.nextBoolean()) {
            return new SessionEvent.SlotOpened(
                    "slot" + log.size(),
                    id,
                    new Question(Seeded.pick(random, Question.Renderer.values()), call.call.input()));
        }
        return call.cleared
                ? new SessionEvent.ToolFinished(id, ToolStatus.SUCCESS, "output", List.of())
                : new SessionEvent.ToolCleared(id);
    }
}
