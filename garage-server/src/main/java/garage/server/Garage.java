package garage.server;

import static java.util.Objects.requireNonNullElse;

import garage.auth.Keys;
import garage.auth.Namespaces;
import garage.core.FairQueue;
import garage.core.Threads;
import garage.core.agent.AgentLoop;
import garage.core.agent.Agents;
import garage.core.engine.EngineSpec;
import garage.core.model.Models;
import garage.core.net.Http;
import garage.core.resource.CarrierMonitor;
import garage.core.resource.MemoryLimiter;
import garage.core.sandbox.Sandboxes;
import garage.core.session.Engine;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Vault;
import garage.core.usage.PriceCatalog;
import garage.core.usage.Prices;
import garage.core.usage.ServerDisk;
import garage.core.usage.SharedResources;
import garage.core.workspace.WorkspaceRoot;
import garage.server.metrics.Tally;
import garage.server.settings.Settings;
import garage.server.tenant.Commons;
import garage.server.tenant.DiskMonitor;
import garage.server.tenant.Tenants;
import garage.tasks.mirror.Mirror;
import garage.templates.TokenService;
import garage.templates.git.GitFileHistory;
import garage.templates.provision.Provisioner;
import garage.templates.provision.Snapshots;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** All that runs behind a front end, which is the API or a box: built from top to bottom, and closed in reverse. */
public final class Garage implements AutoCloseable {
    public static final String VERSION =
            requireNonNullElse(Garage.class.getPackage().getImplementationVersion(), "unreleased");

    /** What this build serves, and its command line knows. */
    public static final List<String> CAPABILITIES = List.of(
            "sessions",
            "templates",
            "tasks",
            "delegation",
            "mcp",
            "agents",
            "rooms",
            "automations",
            "jobs",
            "search",
            "seat");

    private final DataDirectory data;
    private final Http http;
    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final Mirror mirror;
    private final Tenants tenants;
    private final Keys keys;
    private final List<Thread> chores;

    public Garage(DataDirectory data, Settings settings, Map<String, String> environment) {

        var operations = settings.operations();
        Logging.use(operations.logFormat());
        var clock = Clock.systemUTC();
        this.data = data;
        data.lock();
        // SQLite is slow to load, so it does while the rest is built.
        var loading = CompletableFuture.supplyAsync(() -> new Namespaces(data.control(), clock), Threads.PLATFORM);
        http = new Http(environment, settings.guard());
        var priceCatalog = new PriceCatalog(data.root(), settings.spend().priceCatalog(), http, clock);
        var prices = new Prices(settings.spend().prices(), priceCatalog);
        var engines = new HashMap<>(EngineSpec.builtIn());
        engines.putAll(settings.engines());
        var models = new Models(settings.models(), environment, http, prices::getTokenLimits, engines.keySet());
        var workspaceRoot = new WorkspaceRoot(settings.workspaceRoot(), data.root());
        data.noteWorkspaceRoot(workspaceRoot.path());
        var cipher = new Cipher(data);
        var templates = settings.templates();
        var gitTokens = new TokenService(templates.gitTokens(), http, clock);
        sandboxes = new Sandboxes(settings.sandbox(), data.scratch(), workspaceRoot.serverFolders(), http, gitTokens);
        snapshots = new Snapshots(workspaceRoot, cipher, templates.snapshots(), settings.spareWorkspaces(), clock);
        var provisioning = new Provisioner.Shared(
                workspaceRoot, sandboxes, http, gitTokens, snapshots, environment, templates.maxCloneBytes());
        var engine = new Engine(prices, sandboxes, new GitFileHistory(), clock);
        var agents = new Agents(new AgentLoop(clock), engines);
        var namespaces = Threads.await(loading);
        keys = new Keys(data, namespaces, clock);
        mirror = new Mirror(new Vault(data.control(), cipher), clock);
        var turns = new FairQueue(settings.spend().maxRunning());
        var resources = new SharedResources(
                turns,
                MemoryLimiter.ofHeap(namespaces::isMultiTenant),
                ServerDisk.of(data.getReserve(), data.root(), workspaceRoot.path()),
                namespaces::isMultiTenant);
        sandboxes.getBudgets().setMultiTenantCheck(namespaces::isMultiTenant);
        tenants = new Tenants(
                new Commons(
                        data,
                        cipher,
                        engine,
                        models,
                        agents,
                        settings.titles(),
                        resources,
                        provisioning,
                        templates.libraries(http, clock),
                        mirror,
                        templates.taskParams(),
                        settings.filesDir(),
                        new Tally()),
                namespaces,
                keys);

        var sweeper = Threads.every(settings.gcInterval(), "garage-sweeper", () -> {
            if (settings.idleSessionTtl().isPositive()) {
                tenants.unloadIdle(settings.idleSessionTtl());
            }
            tenants.indexTranscripts();
            data.rest();
            snapshots.trim();
            priceCatalog.refreshIfStale();
        });
        var retention =
                Threads.every(operations.kept().interval(), "garage-retention", () -> tenants.sweep(operations.kept()));
        chores = List.of(
                sweeper,
                retention,
                Threads.every(OldGarbage.PERIOD, "garage-heap", new OldGarbage(turns::taken)),
                Threads.every(DiskMonitor.PERIOD, "garage-disk-monitor", new DiskMonitor(tenants)),
                Threads.every(CarrierMonitor.PERIOD, "garage-carrier-monitor", new CarrierMonitor()));
        priceCatalog.refreshIfStale();
    }

    public Keys keys() {
        return keys;
    }

    public Tenants tenants() {
        return tenants;
    }

    public Sandboxes sandboxes() {
        return sandboxes;
    }

    public Http http() {
        return http;
    }

    /** Leaves running turns as they stand, to be resumed at the next start. */
    @Override
    public void close() {
        chores.forEach(Thread::interrupt);
        tenants.close();

        mirror.close();
        snapshots.close();
        sandboxes.close();
        http.close();
        data.close();
    }
}
