package garage.server.glorp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.model.ModelChoice;
import garage.core.permission.PermissionMode;
import garage.core.session.AgentSpec;
import garage.core.session.PastSession;
import garage.core.session.SessionEvent;
import garage.core.session.SessionSpec;
import garage.core.store.Sql;
import garage.core.usage.Ledger;
import garage.core.workspace.FileExchange;
import garage.core.workspace.Workspace;
import garage.tasks.Tasks;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One namespace's sessions and tasks. Each is stored in one commit, with its task, its spend and its line in the journal. */
final class SessionsImport {
    private static final String MAIN = AgentSpec.MAIN.id();
    private static final int MAX_VERSION = 3;

    private final Source source;
    private final Import.Target target;
    private final Map<String, String> profiles;
    private final Ledger ledger;
    private final Set<String> taken = new HashSet<>();
    private final Map<String, JsonNode> tasks = new HashMap<>();

    SessionsImport(Source source, Import.Target target, Map<String, String> profiles) {
        this.source = source;
        this.target = target;
        this.profiles = profiles;
        ledger = new Ledger(target.database());
        taken.addAll(PastSession.idsIn(target.database()));
        taken.addAll(Tasks.idsIn(target.database(), target.cipher()));
    }

    /** Reads each conversation twice, once for its folder, so that only a few are in memory at a time. */
    void run(WorkspacesImport workspaces) {
        var report = target.report();
        var ids = new TreeSet<String>();
        report.attempt("sessions", _ -> ids.addAll(SessionFiles.ids(source)));
        report.attempt(
                "tasks, whose workers arrive as plain sessions",
                _ -> tasks.putAll(source.table("tasks.json", "tasks")));
        ids.addAll(tasks.keySet());
        var folders = new ConcurrentHashMap<String, Optional<Path>>();
        Batch.each(ids, id -> report.attempt(label(id), _ -> folders.put(id, folder(id))));
        var arrived = workspaces.run(
                folders.values().stream().flatMap(Optional::stream).toList());
        Batch.each(
                folders.entrySet(),
                found -> report.attempt(
                        label(found.getKey()), own -> bring(found.getKey(), found.getValue(), arrived, own)));
    }

    /** Empty for a task that never had one. */
    private Optional<Path> folder(String id) {
        if (!id.matches(SessionFiles.ID)) {
            throw GarageException.invalid("This is not a session's id");
        }
        var saved = saved(SessionFiles.of(source, id), MAIN);
        var task = tasks.get(id);
        if (saved.isMissingNode() && task == null) {
            throw GarageException.invalid("It has no session.json");
        }
        if (!saved.at("/metadata/kind").asString("session").equals("session")) {
            throw GarageException.invalid("It is a subagent's conversation");
        }
        Path usual = source.sandboxes().resolve(id);
        if (task != null && saved.isMissingNode() && !Files.exists(usual) && !new OldTask(id, task).isHeld()) {
            return Optional.empty();
        }
        return Optional.of(WorkspacesImport.path(
                requireNonNullElse(Source.text(saved.at("/metadata/workspace")), usual.toString())));
    }

    private void bring(String id, Optional<Path> folder, Map<Path, Workspace> workspaces, Report report) {
        var files = SessionFiles.of(source, id);
        var main = saved(files, MAIN);
        var task = tasks.containsKey(id) ? new OldTask(id, tasks.get(id)) : null;
        var kind = task == null ? Report.Kind.SESSION : Report.Kind.TASK;
        String mark = kind + " " + main.at("/metadata/createdAt").asString("") + " "
                + main.path("messages").size();
        var earlier = target.journal().mark(Report.Kind.SESSION, id);
        if (earlier.isPresent() && !earlier.get().equals(mark)) {
            throw GarageException.invalid(
                    "It has changed since it was imported, and the earlier state was kept. For the new one, import into an empty directory");
        }
        if (earlier.isEmpty()) {
            if (taken.contains(id)) {
                throw Journal.taken();
            }
            var noting = target.journal().noting(Report.Kind.SESSION, id, mark);
            if (folder.isEmpty()) {
                target.database().write(noting.andThen(requireNonNull(task).storing(null, false, target, report)));
            } else {
                var workspace = Optional.ofNullable(workspaces.get(folder.get()))
                        .orElseThrow(() -> GarageException.invalid("Its workspace was skipped"));
                store(files, main, task, workspace, folder.get(), noting, report);
            }
        }
        report.count(kind, earlier.isEmpty());
    }

    private void store(
            SessionFiles files,
            JsonNode main,
            @Nullable OldTask task,
            Workspace workspace,
            Path oldFolder,
            Consumer<Sql> noting,
            Report report) {
        long created =
                Source.time(main.at("/metadata/createdAt"), task == null ? files.lastActivity(MAIN) : task.createdAt());
        long at = main.isMissingNode() ? created : files.lastActivity(MAIN);
        var log = new PastSession(
                new SessionSpec(
                        files.id(),
                        workspace.id(),
                        created,
                        ModelChoice.ofProfile(profile(files, report)),
                        null,
                        task == null ? null : task.type(),
                        false),
                task == null ? target.settings().permissionMode() : PermissionMode.BYPASS,
                at);
        var spend = new Spend();
        var roster = files.beside("roster.json", report);
        var agents = new HashSet<>(List.of(MAIN));
        // The main agent goes last, since a task's result is that of the latest turn.
        for (var row : roster.path("specs")) {
            String agent = row.path("id").asString("");
            if (agent.matches(SessionFiles.ID) && agents.add(agent)) {
                String role = row.path("role").asString("general");
                long added = Source.time(row.path("createdAt"), created);
                log.add(
                        added,
                        new SessionEvent.AgentAdded(
                                new AgentSpec(agent, row.path("label").asString(role), role, null, null)));
                report.attempt("agent " + agent, own -> {
                    var saved = saved(files, agent);
                    log.switchTo(added, agent);
                    new Transcript(log, Math.max(added, files.lastActivity(agent)), oldFolder, own)
                            .tell(saved)
                            .end(null);
                    spend.add(saved);
                });
            }
        }
        log.switchTo(at, MAIN);
        var transcript = new Transcript(log, at, oldFolder, report).tell(main);
        spend.add(main);
        String title = Source.text(main.path("title"));
        if (title != null) {
            log.add(at, new SessionEvent.Titled(title.strip()));
        }
        var along = noting.andThen(
                spend.charging(log, ledger, at, new Ledger.Payer(files.id(), workspace.id(), workspace.name())));
        if (task == null) {
            transcript.end(null);
        } else {
            task.conclude(
                    files,
                    transcript,
                    new FileExchange(
                            new Folder(workspace.path()), target.settings().filesDir()),
                    report);
            along = along.andThen(task.storing(
                    title != null ? title.strip() : transcript.opening(),
                    transcript.opening() != null,
                    target,
                    report));
        }
        String active = roster.path("activeId").asString(MAIN);
        log.switchTo(at, agents.contains(active) ? active : MAIN);
        log.store(target.database(), spend.replies(), along);
    }

    private @Nullable String profile(SessionFiles files, Report report) {
        String chosen = Source.text(files.beside("garage.json", report).path("profileId"));
        if (chosen != null && !profiles.containsKey(chosen)) {
            report.note("Its profile " + chosen + " is not here, so it runs on the default model");
        }
        return chosen == null ? null : profiles.get(chosen);
    }

    private JsonNode saved(SessionFiles files, String agent) {
        var saved = source.json(files.conversation(agent));
        if (saved.isArray()
                || saved.path("version").asInt(0) > MAX_VERSION
                || (saved.has("messages") && !saved.get("messages").isArray())) {
            throw GarageException.invalid(
                    files.conversation(agent) + " is not a conversation of version " + MAX_VERSION + " or earlier");
        }
        return saved;
    }

    private String label(String id) {
        return (tasks.containsKey(id) ? "task " : "session ") + id;
    }
}
