package garage.templates.provision;

import static garage.core.ErrorCode.WORKSPACE_ERROR;

import garage.core.GarageException;
import garage.core.Redactor;
import garage.core.mcp.McpServers;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.GitTokens;
import garage.core.sandbox.Sandboxes;
import garage.core.store.SecretParts;
import garage.core.usage.Allowance;
import garage.core.workspace.Setup;
import garage.core.workspace.WorkspaceRoot;
import garage.templates.Entry;
import garage.templates.git.Clones;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Sets workspaces up from templates, for one namespace. Thread-safe. */
public final class Provisioner {
    /** More wait their turn, so that a burst of requests does not start a thousand installs. */
    private static final int AT_ONCE = 16;

    private static final Duration CHECKOUT_TIMEOUT = Duration.ofMinutes(10);

    /** What every namespace's provisioner shares. {@code environment} is the server's own. */
    public record Shared(
            WorkspaceRoot root,
            Sandboxes sandboxes,
            Http http,
            GitTokens tokens,
            Snapshots snapshots,
            Map<String, String> environment,
            long maxCloneBytes) {}

    private final Shared shared;
    private final String namespace;
    private final Supplier<Grants> grants;
    private final McpServers mcp;
    private final Allowance allowance;
    private final Semaphore permits = new Semaphore(AT_ONCE, true);

    public Provisioner(Shared shared, String namespace, Supplier<Grants> grants, McpServers mcp, Allowance allowance) {
        this.allowance = allowance;
        this.mcp = mcp;
        this.shared = shared;
        this.namespace = namespace;
        this.grants = grants;
    }

    /**
     * Refuses at once what can be seen without running anything. Every failure, then or later, is a scrubbed
     * {@code workspace_error}.
     *
     * @return null if the template leaves a workspace as it is
     */
    public @Nullable Setup setup(Entry.Usable entry, Params params) {
        var redactor = new Redactor();
        var plan = createPlan(entry, params, redactor);
        if (plan.actions().isEmpty()
                && plan.servers().isEmpty()
                && plan.envelope().equals(Envelope.DEFAULT)) {
            return null;
        }
        return site -> {
            try {
                return new Run(plan, redactor).provision(site);
            } catch (GarageException e) {
                throw failure(entry, e.getMessage());
            }
        };
    }

    /** Checks a template as {@link #setup} does. It must have {@code cache} set, so that its steps have an identity. */
    public SetupSteps planSteps(Entry.Usable entry, Params params) {
        var redactor = new Redactor();
        var plan = createPlan(entry, params, redactor);
        return new SetupSteps(plan, new StepRunner(shared, allowance, permits, plan, redactor));
    }

    /** Puts the repository at the top of an empty {@code site}. */
    public void checkOut(Checkout checkout, Setup.Site site) throws InterruptedException {
        var plan = new Plan(
                Planner.planCheckout(checkout),
                List.of(),
                Envelope.DEFAULT,
                Network.NONE,
                CHECKOUT_TIMEOUT,
                null,
                false);
        new Run(plan, new Redactor()).build(site);
    }

    /** Returns this namespace's snapshot of {@code identity}, which {@code builder} fills first if there is none. */
    public SnapshotLease acquireSnapshot(String identity, Consumer<Setup.Progress> progress, SnapshotBuilder builder)
            throws InterruptedException {
        return shared.snapshots().acquire(namespace, identity, progress, builder);
    }

    /** The commit that a ref names in a repository of an admin's choosing. A refusal lists the branches. */
    public String resolve(String url, @Nullable String ref, boolean minted) throws InterruptedException {
        var remote = StepRunner.toRemote(shared, new Action.Clone("", url, ref, "", null, false, true, minted));
        try {
            return Clones.resolve(remote);
        } catch (GarageException e) {
            throw e.getMessage().contains("no such ref")
                    ? GarageException.invalid(e.getMessage() + ". The branches are: " + Clones.branches(remote))
                    : e;
        }
    }

    private Plan createPlan(Entry.Usable entry, Params params, Redactor redactor) {
        Plan plan;
        try {
            if (!entry.trusted()) {
                SecretParts.requireWhole(entry.document(), "It");
            }
            var granted = grants.get();
            plan = new Planner(entry, new Placeholders(entry, params, granted, shared.environment(), redactor), granted)
                    .plan();
            if (!shared.sandboxes().isolates()
                    && !List.of(plan.envelope().network(), plan.setupNetwork()).stream()
                            .allMatch(Network.PUBLIC::equals)) {
                throw GarageException.invalid("`network` cannot be enforced while the sandbox is off");
            }
        } catch (GarageException e) {
            throw failure(entry, e.getMessage());
        }
        return plan;
    }

    private static GarageException failure(Entry.Usable entry, String cause) {
        return new GarageException(WORKSPACE_ERROR, "The template `" + entry.name() + "` failed. " + cause);
    }

    private final class Run {
        private final Plan plan;
        private final Redactor redactor;
        private final StepRunner runner;

        Run(Plan plan, Redactor redactor) {
            this.plan = plan;
            this.redactor = redactor;
            runner = new StepRunner(shared, allowance, permits, plan, redactor);
        }

        Envelope provision(Setup.Site site) throws InterruptedException {
            if (plan.needsNewFolder() && !site.fresh()) {
                throw GarageException.invalid(
                        "Its steps use the server's secrets, so it runs only in a new folder of its own");
            }
            var envelope = fill(site);
            for (var server : plan.servers()) {
                try {
                    mcp.install(
                            site.workspaceId(),
                            server.filled(),
                            server.trusted(),
                            () -> shared.sandboxes()
                                    .open(namespace, site.files(), site.home(), Map.of(), () -> envelope));
                } catch (GarageException e) {
                    throw GarageException.invalid(
                            "At the MCP server " + server.filled().provider() + ": " + redactor.scrub(e.getMessage()));
                }
            }
            return envelope;
        }

        private Envelope fill(Setup.Site site) throws InterruptedException {
            // Without a sandbox there is nowhere to give the workspace its second name.
            if (plan.identity() == null || !site.fresh() || !shared.sandboxes().isolates()) {
                build(site);
                return plan.envelope();
            }
            String alias;
            try (var snapshot =
                    acquireSnapshot(runner.resolveIdentity(), site.progress(), (empty, _) -> build(empty))) {
                snapshot.copyTo(site);
                alias = snapshot.getMarker().builtIn();
            }
            return plan.envelope().withAlias(alias);
        }

        private void build(Setup.Site site) throws InterruptedException {
            var forSteps = plan.envelope().forSetup(plan.setupNetwork());
            var sandbox = shared.sandboxes().open(namespace, site.files(), site.home(), Map.of(), () -> forSteps);
            try {
                runner.runSteps(sandbox, site.progress(), UnaryOperator.identity(), _ -> {});
            } finally {
                sandbox.stop();
            }
        }
    }
}
