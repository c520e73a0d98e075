package garage.server.glorp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.model.Failure;
import garage.core.permission.PermissionMode;
import garage.core.session.AgentSpec;
import garage.core.session.Delivery;
import garage.core.session.SessionEvent;
import garage.core.session.Titler;
import garage.core.store.Sql;
import garage.core.workspace.FileExchange;
import garage.tasks.Submission;
import garage.tasks.TaskRecord;
import garage.tasks.Tasks;
import garage.tasks.delegation.Delegations;
import garage.tasks.webhook.Webhooks;
import garage.templates.Contract;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A row of {@code tasks.json}. It reads here as it did there, except that what would have been working for ever has failed. */
record OldTask(String id, JsonNode row) {
    private static final long MAX_SAVE_DELAY_MILLIS = 60_000;

    String type() {
        String type = Source.text(row.path("type"));
        if (type == null || type.equals(Delegations.TYPE)) {
            throw GarageException.invalid(
                    type == null ? "It has no `type`" : "Garage has a task type of its own named " + type);
        }
        return type;
    }

    long createdAt() {
        return Source.time(row.path("created_at"), 0);
    }

    boolean isHeld() {
        return prompt() != null && !row.path("started").asBoolean(false) && provisionError() == null;
    }

    /** Ends the last turn, with the delivery and the progress note in it. */
    void conclude(SessionFiles files, Transcript transcript, FileExchange uploads, Report report) {
        var result = files.beside("task-result.json", report);
        boolean hasFile = false;
        if (result.isObject()) {
            var listed = result.path("files")
                    .valueStream()
                    .flatMap(path -> uploads.find(path.asString("")).stream())
                    .toList();
            hasFile = !listed.isEmpty();
            transcript.requireTurn();
            transcript.add(new SessionEvent.Delivered(new Delivery(
                    result.path("summary").asString(""),
                    listed,
                    result.hasNonNull("data") ? result.get("data") : null)));
        }
        String progress = Source.text(files.beside("task-progress.json", report).path("message"));
        if (progress != null) {
            transcript.add(new SessionEvent.Progressed(progress));
        }
        String fault = provisionError() != null
                ? provisionError()
                : !result.isObject() && !transcript.isAnswered()
                        ? describeMissingAnswer(files)
                        : contract().required() && !hasFile
                                ? "The task's required files had not been delivered when it was imported"
                                : null;
        if (fault != null && transcript.opening() != null) {
            report.note("It reads as failed. " + fault);
        }
        transcript.end(fault == null ? null : new Failure(Failure.Kind.INTERNAL, fault, "Send a message to go on."));
    }

    /** An error from well before the conversation was last saved may belong to an earlier turn. */
    private static String describeMissingAnswer(SessionFiles files) {
        String interrupted = "The task was cut off before it was imported";
        long earliestMillis = files.lastActivity(AgentSpec.MAIN.id()) - MAX_SAVE_DELAY_MILLIS;
        return files.findLastError()
                .map(error -> error.timeMillis() >= earliestMillis
                        ? error.message()
                        : interrupted + ". Its last error, at " + Instant.ofEpochMilli(error.timeMillis()) + ", was: "
                                + error.message())
                .orElse(interrupted);
    }

    /** @param began whether its session has a turn */
    Consumer<Sql> storing(@Nullable String title, boolean began, Import.Target target, Report report) {
        boolean staged = isHeld() && !began;
        String error = began || staged
                ? null
                : requireNonNullElse(provisionError(), "The task had not begun when it was imported");
        var record = new TaskRecord(
                id,
                type(),
                Titler.titleOf(requireNonNullElse(title, requireNonNullElse(prompt(), type()))),
                createdAt(),
                contract(),
                null,
                prompt() != null,
                callback(target, report),
                error);
        return Tasks.adopting(
                target.database(),
                target.cipher(),
                record,
                staged
                        ? new Submission(
                                type(),
                                requireNonNull(prompt()),
                                Map.of(),
                                PermissionMode.BYPASS,
                                null,
                                null,
                                true,
                                false)
                        : null);
    }

    private @Nullable String callback(Import.Target target, Report report) {
        String url = Source.text(row.path("callback_url"));
        try {
            return url == null ? null : Webhooks.sealed(url, target.cipher());
        } catch (GarageException e) {
            report.skip(e.getMessage());
            return null;
        }
    }

    private Contract contract() {
        return Contract.of(row.get("deliverable"), _ -> {});
    }

    private @Nullable String prompt() {
        return Source.text(row.at("/held/prompt"));
    }

    private @Nullable String provisionError() {
        return Source.text(row.path("provision_error"));
    }
}
