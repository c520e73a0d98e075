package garage.server.tenant;

import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Namespace;
import garage.auth.Principal;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Scheduler;
import garage.core.Secret;
import garage.core.agent.Duty;
import garage.core.audit.AuditLog;
import garage.core.files.Folder;
import garage.core.mcp.McpServers;
import garage.core.model.NamespaceModels;
import garage.core.net.Http;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.Sandboxes;
import garage.core.session.Feed;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.session.Sessions;
import garage.core.session.Titler;
import garage.core.session.Transcripts;
import garage.core.session.Turn;
import garage.core.store.Database;
import garage.core.store.Documents;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import garage.core.usage.Allowance;
import garage.core.usage.Ledger;
import garage.core.workspace.Area;
import garage.core.workspace.Setup;
import garage.core.workspace.Workspace;
import garage.core.workspace.Workspaces;
import garage.tasks.TaskKind;
import garage.tasks.TaskTypes;
import garage.tasks.Tasks;
import garage.tasks.automation.Automations;
import garage.tasks.automation.Listeners;
import garage.tasks.crew.Crew;
import garage.tasks.crew.Homes;
import garage.tasks.crew.Panels;
import garage.tasks.delegation.Checkouts;
import garage.tasks.delegation.Delegations;
import garage.tasks.delegation.Details;
import garage.tasks.delegation.Housekeeping;
import garage.tasks.delegation.Repos;
import garage.tasks.mirror.Mirror;
import garage.tasks.mirror.NamespaceMirror;
import garage.tasks.seat.Policies;
import garage.tasks.seat.Premises;
import garage.tasks.seat.Projects;
import garage.tasks.seat.Rules;
import garage.tasks.webhook.Webhooks;
import garage.templates.Catalog;
import garage.templates.Companion;
import garage.templates.FolderLibrary;
import garage.templates.Library;
import garage.templates.StoredLibrary;
import garage.templates.provision.Grants;
import garage.templates.provision.Params;
import garage.templates.provision.Provisioner;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One namespace's services. A request is bound to one at the edge, and can reach no other. */
public final class Tenant {
    public static final Vault.Key<Companion> REGISTRY =
            new Vault.Key<>("template_registry", Companion.class, SecretParts.at("headers.*"));

    private final Namespace namespace;
    private final Database database;
    private final AtomicBoolean resumed = new AtomicBoolean();
    private final Vault vault;
    private final StoredLibrary storedTemplates;
    private final Catalog catalog;
    private final Provisioner provisioner;
    private final Workspaces workspaces;
    private final Sessions sessions;
    private final Sandboxes sandboxes;
    private final NamespaceModels models;
    private final McpServers mcp;
    private final AuditLog audit;
    private final Ledger ledger;
    private final Allowance allowance;
    private final Feed feed = new Feed();
    private final Webhooks webhooks;
    private final TaskTypes taskTypes;
    private final Tasks tasks;
    private final Delegations delegations;
    private final Housekeeping housekeeping;
    private volatile Function<Turn, Duty> duty = _ -> Duty.NONE;
    private final NamespaceMirror mirror;
    private final Documents documents;
    private final Scheduler scheduler;
    private final Transcripts transcripts;
    private final Crew crew;
    private final Automations automations;
    private final Projects projects;
    private final Listeners listeners;
    private final List<SessionObserver> observers;

    /** Starts no work. If it throws, it leaves nothing open. */
    Tenant(Namespace namespace, Commons commons, Supplier<Tenant> defaultTenant, Predicate<String> isKeyValid) {
        this.namespace = namespace;
        sandboxes = commons.engine().sandboxes();
        var clock = commons.engine().clock();
        database = commons.data().database(namespace.id());
        vault = new Vault(database, commons.cipher());
        storedTemplates = new StoredLibrary(database, commons.cipher());
        catalog = catalog(
                storedTemplates,
                commons.data().namespace(namespace.id()),
                vault,
                commons.libraries(),
                commons.provisioning().http(),
                clock);
        models = commons.models()
                .of(
                        vault,
                        namespace.isDefault() ? null : () -> defaultTenant.get().models());
        mcp = new McpServers(database, commons.cipher(), commons.provisioning().http(), clock);

        documents = new Documents(database);
        workspaces = new Workspaces(
                database,
                commons.cipher(),
                new Area(commons.provisioning().root(), namespace.id(), namespace.isDefault()),
                dropped -> {
                    mcp.forget(dropped);
                    documents.clear(dropped);
                },
                clock);
        audit = new AuditLog(database, clock);
        ledger = new Ledger(database);
        allowance = new Allowance(
                namespace.id(),
                vault,
                ledger,
                commons.resources(),
                new NamespaceStorage(
                        database, workspaces.area(), commons.provisioning().snapshots()),
                clock);
        provisioner = new Provisioner(commons.provisioning(), namespace.id(), this::grants, mcp, allowance);
        sessions = new Sessions(
                database,
                workspaces,
                ledger,
                allowance,
                models,
                mcp,
                commons.engine(),
                new TurnRouter(this, commons.agents()));
        webhooks = new Webhooks(
                database, vault, commons.cipher(), commons.provisioning().http(), clock);
        taskTypes = new TaskTypes(
                catalog, provisioner, this::grants, commons.taskParams(), commons.agents(), commons.filesDir());
        var checkouts = Checkouts.of(
                new Repos(vault, provisioner),
                catalog,
                provisioner,
                sandboxes,
                allowance,
                workspaces.area(),
                commons.engine().fileHistory());
        delegations = new Delegations(this::tasks, checkouts, models, commons.agents());
        crew = Crew.of(
                documents,
                commons.cipher(),
                new Homes(sessions, workspaces, models, catalog, provisioner),
                commons.agents(),
                this::tasks,
                clock);
        var builtIn = Map.<String, TaskKind>of(
                Delegations.TYPE,
                delegations,
                Panels.RUN_ONCE,
                crew.panels(),
                Panels.DISCUSS,
                crew.panels(),
                Panels.JOB,
                crew.panels());
        tasks = new Tasks(
                database,
                commons.cipher(),
                new Tasks.Services(
                        sessions,
                        type -> builtIn.getOrDefault(type, taskTypes),
                        allowance,
                        webhooks,
                        feed,
                        commons.filesDir(),
                        clock));
        housekeeping = new Housekeeping(delegations, tasks, workspaces, clock);
        scheduler = new Scheduler(clock);
        transcripts = new Transcripts(database);
        automations =
                new Automations(documents, crew.named(), sessions.receipts(), allowance, scheduler, isKeyValid, clock);
        listeners = new Listeners(namespace.id(), vault, automations, clock);
        projects = new Projects(new Projects.Services(
                documents,
                sessions,
                tasks,
                delegations,
                crew,
                new Policies(documents, models, checkouts.repos(), allowance, clock),
                new Rules(documents, crew.memory(), audit, clock),
                new Premises(workspaces, sandboxes, checkouts.bundles(), allowance),
                allowance,
                audit,
                scheduler,
                clock));
        mirror = commons.mirror()
                .of(
                        namespace.id(),
                        database,
                        id -> sessions.find(id)
                                .filter(Session::isEstablished)
                                .map(session -> session.exchange(commons.filesDir())));
        observers = List.of(
                new SessionAnnouncer(feed),
                tasks,
                new MirrorTrigger(mirror),
                transcripts,
                crew.secrets(),
                projects,
                commons.tally(),
                commons.titles() ? new Titler() : new SessionObserver() {});
    }

    /**
     * If it fails, the tenant is closed with all that it began.
     *
     * @param paused whether to leave {@link #resumeWork} for later
     */
    void start(boolean paused) {
        try {
            var memory = allowance.getMemoryAccount();
            memory.register();
            sandboxes
                    .getBudgets()
                    .setMemoryLimit(namespace.id(), () -> allowance.getMaxMemoryBytes() - memory.getUsedBytes());
            sessions.start(observers.toArray(SessionObserver[]::new));
            if (!paused) {
                resumeWork();
            }
        } catch (RuntimeException | Error e) {
            close(new GarageException(UNAVAILABLE, "The namespace could not be opened"));
            throw e;
        }
    }

    /** Resumes the work that the last server left unfinished. Only the first call has an effect. */
    void resumeWork() {
        if (resumed.compareAndSet(false, true)) {
            projects.start();
            automations.start();
            tasks.start();
            webhooks.start();
            sessions.resumeTurns();
        }
    }

    Database getDatabase() {
        return database;
    }

    /** A namespace's own three layers, over the server's. */
    public static Catalog catalog(
            StoredLibrary stored, Path folder, Vault vault, List<Library> beneath, Http http, Clock clock) {
        var layers = new ArrayList<>(List.of(stored, new FolderLibrary(folder.resolve("templates"))));
        layers.add(new OwnRegistry(vault, http, clock));
        layers.addAll(beneath);
        return new Catalog(layers);
    }

    static boolean hasUnfinishedWork(Database database) {
        return Sessions.hasUnfinishedTurns(database)
                || Workspaces.hasUnfinished(database)
                || Tasks.hasUnfinished(database)
                || Webhooks.hasUnfinished(database)
                || Mirror.hasUnfinished(database)
                || hasPlans(new Documents(database));
    }

    private static boolean hasPlans(Documents documents) {
        return Automations.anyScheduled(documents) || Projects.anyActive(documents);
    }

    /** Gives this duty to every turn that has no other. */
    public void assign(Function<Turn, Duty> toEach) {
        duty = toEach;
    }

    Duty dutyOf(Turn turn) {
        return duty.apply(turn);
    }

    public Provisioner provisioner() {
        return provisioner;
    }

    public Namespace namespace() {
        return namespace;
    }

    public Workspaces workspaces() {
        return workspaces;
    }

    public Sessions sessions() {
        return sessions;
    }

    public NamespaceModels models() {
        return models;
    }

    public McpServers mcp() {
        return mcp;
    }

    /** One that belongs to no session. Whoever runs something in it must stop it. */
    public Sandbox sandboxIn(Workspace workspace) {
        return sandboxes.open(
                namespace.id(),
                new Folder(workspace.path()),
                workspaces.area().home(workspace),
                Map.of(),
                () -> workspaces.envelope(workspace));
    }

    public Tasks tasks() {
        return tasks;
    }

    public Delegations delegations() {
        return delegations;
    }

    /** Whether it has a project's records, such as a queue, rules or memory, which would go with it. */
    boolean isProject(Workspace workspace) {
        return documents.hasAny(workspace.id());
    }

    public Crew crew() {
        return crew;
    }

    public Automations automations() {
        return automations;
    }

    public Listeners listeners() {
        return listeners;
    }

    public Projects projects() {
        return projects;
    }

    public Transcripts transcripts() {
        return transcripts;
    }

    public Housekeeping housekeeping() {
        return housekeeping;
    }

    public Details details() {
        return new Details(delegations, tasks);
    }

    public TaskTypes taskTypes() {
        return taskTypes;
    }

    public Webhooks webhooks() {
        return webhooks;
    }

    public Ledger ledger() {
        return ledger;
    }

    public Allowance allowance() {
        return allowance;
    }

    public AuditLog audit() {
        return audit;
    }

    public Feed feed() {
        return feed;
    }

    public NamespaceMirror mirror() {
        return mirror;
    }

    public Catalog catalog() {
        return catalog;
    }

    public StoredLibrary storedTemplates() {
        return storedTemplates;
    }

    public Optional<Companion> registry() {
        return vault.get(REGISTRY);
    }

    public void setRegistry(Companion registry) {
        vault.put(REGISTRY, registry);
    }

    public Grants grants() {
        return vault.get(Grants.KEY).orElse(Grants.NONE);
    }

    public void grant(Grants grants) {
        vault.put(Grants.KEY, grants);
    }

    /** Null if there is nothing to set up. */
    public @Nullable Setup setup(@Nullable String template, @Nullable Map<String, Secret> params, Principal caller) {
        return template == null
                ? null
                : provisioner.setup(
                        catalog.get(template, WORKSPACE_ERROR, WORKSPACE_ERROR),
                        new Params(requireNonNullElse(params, Map.of()), caller.has(Scope.ADMIN), Map.of()));
    }

    /** Stops all work where it stands. */
    void close(GarageException reason) {
        scheduler.close();
        tasks.close(reason);
        workspaces.close();
        sessions.close(reason);
        webhooks.close();
        mirror.close();
        feed.close(reason);
        sandboxes.getBudgets().removeMemoryLimit(namespace.id());
        allowance.getMemoryAccount().close();
    }
}
