package garage.tasks;

import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.agent.Duty;
import garage.core.model.Failure;
import garage.core.model.ModelException;
import garage.core.session.Delivery;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.tool.About;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.core.workspace.FileExchange;
import garage.templates.Contract;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** One turn of a task's agent: what it is told, how it hands in its result, and what happens if it does not. */
record Worker(Turn turn, Contract contract, String filesDir) implements Duty {
    private static final String OPENING =
            "\n\n# This is a task\nA program submitted it, and nobody is watching. Its files are in inputs/, and yours go in ";
    private static final int MAX_REMINDERS = 2;
    private static final int MAX_PROGRESS_CHARS = 1000;

    @About(
            "Hand in the task's result. It is checked; if it is refused, mend it and call again. A later call replaces an earlier one.")
    record Deliver(
            @About("What you made or found, in a few sentences")
            String summary,

            @About("Paths in the workspace") @Nullable List<String> files,

            @About("Values for the calling program") @Nullable
            ObjectNode data) {}

    @About("Tell the caller in one line what you are doing now.")
    record Progress(String message) {}

    @Override
    public Toolbox tools(Toolbox usual) {
        return usual.with("deliver_result", Deliver.class, call -> _ -> deliver(call))
                .with("report_progress", Progress.class, call -> _ -> {
                    turn.defer(new SessionEvent.Progressed(Text.head(call.message(), MAX_PROGRESS_CHARS)));
                    return ToolOutput.of("Noted.");
                });
    }

    @Override
    public String context() {
        return OPENING + filesDir
                + "/. Finish with deliver_result, after each follow-up too, and change no file once it is delivered."
                + owed();
    }

    @Override
    public boolean isDischarged() {
        return turn.standing().delivery().isPresent();
    }

    @Override
    public @Nullable String reminder() {
        // So that nothing can change a file after this look at it.
        turn.sandbox().stop();
        var delivery = turn.standing().delivery();
        var uploads = uploads();
        String lack = delivery.isEmpty()
                ? contract.required() ? "No result has been accepted" : null
                : contract.equals(Contract.NONE)
                        ? null
                        : delivery.get().files().stream()
                                .filter(file -> !uploads.holds(file))
                                .findFirst()
                                .map(file -> file.path() + " was changed after it was delivered")
                                .orElse(null);
        return lack == null ? null : reminding(lack, "Call deliver_result.");
    }

    /** Whatever is in the uploads when it stops is its delivery. */
    @Override
    public Duty withoutTools() {
        return new Duty() {
            @Override
            public String context() {
                return OPENING + filesDir + "/, and nothing else does: all that is there when you stop is handed in."
                        + owed();
            }

            @Override
            public @Nullable String reminder() throws InterruptedException {
                turn.flush();
                try {
                    deliver(new Deliver(
                            turn.standing().answer().orElse(""),
                            uploads().list().stream()
                                    .map(file -> filesDir + "/" + file.path())
                                    .toList(),
                            null));
                    return null;
                } catch (GarageException e) {
                    return reminding(e.getMessage(), "Mend what is in " + filesDir + "/.");
                }
            }
        };
    }

    private String reminding(String lack, String remedy) {
        if (turn.reminders() >= MAX_REMINDERS) {
            throw new ModelException(new Failure(
                    Failure.Kind.UPSTREAM,
                    lack + ", after " + MAX_REMINDERS + " reminders",
                    "The session's history shows what was refused; send a message to go on."));
        }
        return lack + ", so the task is not done. " + remedy + owed();
    }

    private ToolOutput deliver(Deliver call) throws InterruptedException {
        var files = new Inspection(turn.sandbox(), uploads(), contract).accept(Json.orNone(call.files()));
        turn.defer(new SessionEvent.Delivered(new Delivery(call.summary(), files, call.data())));
        return ToolOutput.of("Accepted"
                + files.stream().map(file -> " " + filesDir + "/" + file.path()).collect(joining(","))
                + ". Now give your final message.");
    }

    private FileExchange uploads() {
        return new FileExchange(turn.sandbox().files(), filesDir);
    }

    private String owed() {
        var terms = new ArrayList<String>();
        if (contract.description() != null) {
            terms.add(contract.description());
        }
        if (contract.required() || contract.minCount() > 0) {
            terms.add("at least " + Math.max(1, contract.minCount()) + " of the files must be accepted");
        }
        if (!contract.extensions().isEmpty()) {
            terms.add("accepted types: " + String.join(", ", contract.extensions()));
        }
        if (contract.verify() != null) {
            terms.add("it is checked with `" + contract.verify().command() + "`");
        }
        return terms.isEmpty() ? "" : "\nThe deliverable: " + String.join("; ", terms) + ".";
    }
}
