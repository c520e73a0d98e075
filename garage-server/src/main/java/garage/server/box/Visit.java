package garage.server.box;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.permission.Answer;
import garage.core.session.Command;
import garage.core.session.Session;
import garage.core.session.Slot;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** One socket's session and its prompts, which run one at a time in their order. Thread-safe, and no caller waits. */
final class Visit {
    private static final Logger log = LoggerFactory.getLogger(Visit.class);
    private static final Pattern REFUSAL =
            Pattern.compile("(?i)|0|n|no|false|deny|denied|reject(ed)?|declined?|cancel(l?ed)?");
    private static final Pattern DECISION_FIELD =
            Pattern.compile("(?i)allow(ed)?|approved?|confirm(ed)?|granted|ok|value|answer|action|decision");
    private static final int MAX_WAITING = 100;
    private static final long MAX_WAITING_BYTES = 1L << 30;

    private final String id = Ids.fresh("box_");
    private final Box box;
    private final Sender sender;
    private final Deque<Errand> waiting = new ArrayDeque<>();
    private @Nullable Errand running;
    private boolean left;
    private volatile Narrator narrator = new Narrator("", 0, _ -> {});

    Visit(Box box, Sender sender) {
        this.box = box;
        this.sender = sender;
    }

    /** Also its session's. */
    String id() {
        return id;
    }

    /** Takes the spool over. */
    void receive(Spool spool) throws IOException {
        var reader = new FrameReader(spool);
        boolean kept = false;
        try {
            switch (reader.read()) {
                case ClientFrame.Prompt prompt -> kept = enqueue(new Errand(box, prompt, spool, sender));
                case ClientFrame.Abort(var prompt) -> abort(prompt::equals);
                case ClientFrame.Resolve(var slot, var value) -> answer(slot, asked -> given(asked, value));
                case ClientFrame.Reject(var slot, var error) -> answer(slot, _ -> rejected(error));
                case ClientFrame.Ping(var ts) -> sender.send(new ServerFrame.Pong(ts));
                case ClientFrame.Ignored _ -> {}
            }
        } catch (GarageException e) {
            sender.send(new ServerFrame.Failed(reader.id(), new ServerFrame.Problem("FrameError", e.getMessage())));
        } finally {
            if (!kept) {
                spool.close();
            }
        }
    }

    void dismiss() {
        sender.hangUp(StatusCode.SHUTDOWN, "The box is stopping");
        leave();
    }

    void leave() {
        sender.close();
        synchronized (this) {
            left = true;
            notifyAll();
        }
        abort(_ -> true);
    }

    /** Serves until the client has left, and then removes the session with its files. */
    void run() {
        var session = open();
        try {
            for (var errand = next(); errand != null; errand = next()) {

                narrator = new Narrator(errand.id(), narrator.context(), sender::send);
                errand.run(session, narrator);
                sender.drain();
                if (session.isCompletedExceptionally() && awaitPrompt()) { // The cause may have passed.
                    session = open();
                }
            }
            while (!session.isDone()) {
                box.sessions().stopSetup(id);
                Thread.sleep(20);
            }
            if (!session.isCompletedExceptionally()) {
                box.sessions().delete(id, true);
            }
        } catch (InterruptedException | GarageException e) {
            log.warn("The session {} is left until the next start: {}", id, e.getMessage());
        }
    }

    /** That of the latest prompt. */
    Narrator narrator() {
        return narrator;
    }

    private CompletableFuture<Session> open() {
        return CompletableFuture.supplyAsync(() -> box.newSession(id), Thread::startVirtualThread);
    }

    private synchronized boolean enqueue(Errand errand) {
        if (waiting.size() >= MAX_WAITING
                || waiting.stream().mapToLong(Errand::frameBytes).sum() >= MAX_WAITING_BYTES) {
            throw new GarageException(
                    LIMIT_EXCEEDED, "This socket has " + MAX_WAITING + " prompts, or 1 GiB of them, waiting already");
        }
        notifyAll();
        return !left && waiting.add(errand);
    }

    /** Returns false once the client has left. */
    private synchronized boolean awaitPrompt() throws InterruptedException {
        running = null;
        while (waiting.isEmpty() && !left) {
            wait();
        }
        return !left;
    }

    private synchronized @Nullable Errand next() throws InterruptedException {
        running = awaitPrompt() ? waiting.remove() : null;
        return running;
    }

    private void abort(Predicate<String> named) {
        String why = "The prompt was aborted";
        List<Errand> dropped;
        synchronized (this) {
            dropped = waiting.stream().filter(errand -> named.test(errand.id())).toList();
            waiting.removeAll(dropped);
            if (running != null && named.test(running.id())) {
                running.stop(Errand.ABORTED, why);
            }
        }
        dropped.forEach(errand -> errand.drop(Errand.ABORTED, why));
    }

    /** A slot that is not open is ignored: the client shows each to all its prompts, and two may answer. */
    private void answer(String slotId, Function<Slot, Answer> answer) {
        try {
            box.sessions()
                    .find(id)
                    .ifPresent(session -> session.slots().stream()
                            .filter(slot -> slot.slotId().equals(slotId))
                            .forEach(slot -> session.execute(new Command.AnswerSlot(slotId, answer.apply(slot)))));
        } catch (GarageException e) {
            log.debug("An answer came as its turn ended: {}", e.getMessage());
        }
    }

    /** Any JSON value will do: a question that is not a yes or no takes its text. */
    private static Answer given(Slot slot, @Nullable JsonNode given) {
        var value = requireNonNullElse(given, Json.MAPPER.nullNode());
        return switch (slot.renderer()) {
            case PERMISSION_REQUEST, CONFIRM -> Answer.of(isApproval(value));
            case SELECT_ONE, TEXT_INPUT, SECRET, INFO ->
                Answer.of(value.isString() ? value : Json.tree(value.toString()));
        };
    }

    /** A value that JavaScript counts as true approves, unless it spells a refusal, as "no" or {allow: false} does. */
    private static boolean isApproval(JsonNode value) {
        if (value.isObject()) {
            return value.propertyStream()
                    .filter(property ->
                            DECISION_FIELD.matcher(property.getKey()).matches())
                    .allMatch(property -> isApproval(property.getValue()));
        }
        if (value.isString()) {
            return !REFUSAL.matcher(value.asString().strip()).matches();
        }
        return value.isArray() || (value.isNumber() ? value.asDouble() != 0 : value.asBoolean(false));
    }

    private static Answer rejected(@Nullable JsonNode error) {
        return new Answer.Rejected(
                error == null || error.isNull()
                        ? null
                        : Text.head(error.stringValue(error.path("message").stringValue(error.toString())), 2000));
    }
}
