package garage.server.box;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.knowledge.Knowledge;
import garage.core.session.Command;
import garage.core.session.Outcome;
import garage.core.session.Session;
import garage.core.session.TurnReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One prompt, from its inputs to its last frame. */
final class Errand {
    static final String ABORTED = "AbortError";

    private static final Logger log = LoggerFactory.getLogger(Errand.class);
    private static final Duration FOREVER = Duration.ofDays(36_500);
    /** The agent's own instructions and skills, which in Glovebox are not files. */
    private static final Set<String> NEVER_CLEARED = Set.of("GLORP.md", "GLORP.override.md", ".claude");

    private final Box box;
    private final ClientFrame.Prompt prompt;
    private final Spool frame;
    private final Sender sender;
    private ServerFrame.@Nullable Problem stopped; // Guarded by this.
    private @Nullable Thread thread; // Guarded by this.
    /** The error's code, should the present step fail. */
    private String step = "SetupError";

    Errand(Box box, ClientFrame.Prompt prompt, Spool frame, Sender sender) {
        this.box = box;
        this.prompt = prompt;
        this.frame = frame;
        this.sender = sender;
    }

    String id() {
        return prompt.id();
    }

    long frameBytes() {
        return frame.size();
    }

    /** Returns once its last frame is with the sender, and nothing more is being done for it. */
    void run(Future<Session> session, Narrator narrator) throws InterruptedException {
        var working = Thread.ofVirtual().unstarted(() -> finish(session, narrator));
        synchronized (this) {
            thread = working;
            working.start();
        }
        if (!working.join(box.manifest().limits().perPrompt().orElse(FOREVER))) {
            stop(
                    "TimeoutError",
                    "The prompt did not end within this box's timeout of "
                            + box.manifest().limits().timeout());
            working.join();
        }
    }

    /** For one that runs, or is about to. */
    synchronized void stop(String code, String why) {
        if (stopped == null) {
            stopped = new ServerFrame.Problem(code, why);
            if (thread != null) {
                thread.interrupt();
            }
        }
    }

    /** For one that is never going to run. */
    void drop(String code, String why) {
        frame.close();
        sender.send(new ServerFrame.Failed(id(), new ServerFrame.Problem(code, why)));
    }

    private void finish(Future<Session> session, Narrator narrator) {
        try (frame) {
            requireGoing();
            var complete = work(session.get(), narrator);
            requireGoing();
            sender.send(complete);
        } catch (InterruptedException | ExecutionException | RuntimeException e) {
            sender.send(new ServerFrame.Failed(
                    id(), problem(e instanceof ExecutionException ? requireNonNull(e.getCause()) : e)));
        }
    }

    private ServerFrame work(Session session, Narrator narrator) throws InterruptedException {
        var files = box.filesOf(session);
        step = "FrameError";
        var hooks = Hooks.in(prompt.text());
        hooks.outputs().forEach(files::relative);
        var policy = box.manifest().storagePolicy().outputs();
        policy = prompt.outputsPolicy() == null ? policy : policy.with(prompt.outputsPolicy());
        boolean asks = hooks.invoked().isEmpty() || !hooks.text().isBlank();
        boolean hasInputs = prompt.inputs() != null && !prompt.inputs().isEmpty();
        if (asks && !(hasInputs && hooks.text().isBlank())) { // Refused now, before any file is fetched.
            Command.Send.of(hooks.text(), null, false, false);
        }

        step = "InputError";
        var given = box.inputs().fetch(requireNonNullElse(prompt.inputs(), Map.of()), frame, files);
        frame.close();

        step = "TurnError";
        hooks.invoked().forEach(narrator::hook);
        if (hooks.invoked().contains(Hooks.CLEAR)) {
            files.names().stream().filter(name -> !NEVER_CLEARED.contains(name)).forEach(files::delete);
        }
        // Clients number their prompts alike, so by that alone one would overwrite another's objects.
        var outputs = new Outputs(
                box,
                files,
                policy,
                session.spec().id() + "/" + (id().isEmpty() ? "_" : id().replaceAll("[^\\w-]", "_")));
        String message = asks ? converse(session, hooks.text() + notes(hooks, given, files, narrator)) : "";

        step = "OutputError";
        return new ServerFrame.Complete(id(), message, outputs.collect(hooks.outputs()));
    }

    /** What goes to the model after the prompt's own words. */
    private String notes(Hooks hooks, List<String> given, Folder files, Narrator narrator) {
        var notes = new StringBuilder();
        if (!given.isEmpty()) {
            notes.append("\n\n[Files with this request: ")
                    .append(Text.head(Json.text(given), 10_000))
                    .append(']');
        }
        for (String name : BoxDuty.SKILLS) {
            if (hooks.mentions(name)) {
                narrator.skill(name, "user", null);
                notes.append("\n\n[The skill ")
                        .append(name)
                        .append(": ")
                        .append(BoxDuty.skill(name, box.manifest(), files))
                        .append(']');
            }
        }
        // Glovebox takes /name anywhere in a prompt, and the agent does so with $name.
        if (hooks.text().contains("/")) {
            new Knowledge(files)
                    .skills().stream()
                            .filter(skill -> hooks.mentions(skill.name()))
                            .forEach(skill -> notes.append("\n\n$").append(skill.name()));
        }
        return notes.toString();
    }

    private String converse(Session session, String text) throws InterruptedException {
        requireGoing();
        TurnReport report;
        try {
            report = session.awaitTurn(session.send(Command.Send.of(text, null, false, false), null), FOREVER);
        } catch (InterruptedException | RuntimeException e) {
            Thread.interrupted(); // So that this waits until the turn's processes are gone.
            session.execute(new Command.Abort());
            throw e;
        }
        if (report.outcome() != Outcome.OK) {
            throw GarageException.invalid(requireNonNullElse(report.error(), "The turn was stopped"));
        }
        return requireNonNullElse(report.text(), "");
    }

    private synchronized void requireGoing() throws InterruptedException {
        if (stopped != null) {
            throw new InterruptedException();
        }
    }

    /** A stop shows as all kinds of failure, so its own reason goes first. */
    private synchronized ServerFrame.Problem problem(Throwable failure) {
        if (stopped != null) {
            return stopped;
        }
        if (failure instanceof GarageException refusal) {
            return new ServerFrame.Problem(step, refusal.getMessage());
        }
        log.error("A prompt failed", failure);
        return new ServerFrame.Problem("error", "Garage failed; the server's log has the details");
    }
}
