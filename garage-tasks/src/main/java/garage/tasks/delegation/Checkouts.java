package garage.tasks.delegation;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.files.FileHistory;
import garage.core.net.Network;
import garage.core.sandbox.Sandboxes;
import garage.core.usage.Allowance;
import garage.core.workspace.Area;
import garage.core.workspace.Setup;
import garage.tasks.delegation.verify.CheckoutService;
import garage.tasks.delegation.verify.EnvironmentException;
import garage.tasks.delegation.verify.PatchVerifier;
import garage.tasks.delegation.verify.ProjectEnvironment;
import garage.tasks.delegation.verify.RunLogs;
import garage.templates.Catalog;
import garage.templates.Entry;
import garage.templates.provision.Checkout;
import garage.templates.provision.Params;
import garage.templates.provision.Provisioner;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes the workers' checkouts, and the environments in which their patches are verified. */
public record Checkouts(
        Repos repos,
        Bundles bundles,
        Catalog catalog,
        Provisioner provisioner,
        CheckoutService service,
        PatchVerifier verifier,
        Area area,
        FileHistory history) {
    public static Checkouts of(
            Repos repos,
            Catalog catalog,
            Provisioner provisioner,
            Sandboxes sandboxes,
            Allowance allowance,
            Area area,
            FileHistory history) {
        var service = new CheckoutService(provisioner, sandboxes, allowance, area, history);
        return new Checkouts(
                repos,
                new Bundles(area.aside("bundles")),
                catalog,
                provisioner,
                service,
                new PatchVerifier(service),
                area,
                history);
    }

    /** The worker's: on a branch of its own, with its starting state on record. */
    Setup forWorker(WorkOrder order, Dossier dossier, RunLogs logs) {
        return workspace -> {
            var site = workspace.withHistory(dossier.history());
            dossier.folder().create();
            try (var environment = openEnvironment(order, logs, site.progress())) {
                var network = order.terms().network() ? Network.PUBLIC : Network.NONE;
                boolean isReview = order.mode() == WorkOrder.Mode.REVIEW;
                String environmentError = null;
                try {
                    if (isReview) {
                        environment.copyForReview(site, dossier.getPath(Dossier.REVIEWED));
                    } else {
                        environment.copyPreparedTo(site);
                    }
                    if (order.source().allowsInstalls() && !order.terms().network()) {
                        network = environment.getRecordedNetwork();
                    }
                } catch (EnvironmentException e) {
                    // The task gets its verdict from the worker's turn, which needs a workspace.
                    environmentError = e.getMessage();
                    environment.copySourceTo(site);
                }
                String commit = order.source().commit();
                site.files().write(".git/refs/heads/" + dossier.branch(), (commit + "\n").getBytes(UTF_8), null);
                site.files().write(".git/HEAD", ("ref: refs/heads/" + dossier.branch() + "\n").getBytes(UTF_8), null);
                dossier.setBase(new Dossier.Base(
                        commit,
                        history.capture(dossier.history(), site.files()),
                        isReview ? null : environment.getSourceState(),
                        environment.getTestCommand(),
                        environmentError,
                        Dossier.listIgnoredPaths(site.files())));
                return environment.createEnvelope(network, order.terms().readOnly());
            }
        };
    }

    ProjectEnvironment openEnvironment(WorkOrder order, RunLogs logs, Consumer<Setup.Progress> progress)
            throws InterruptedException {
        return new ProjectEnvironment(defineEnvironment(order), service, logs, progress);
    }

    /** Refuses at once a template that is unknown or lacks params. */
    ProjectEnvironment.Definition defineEnvironment(WorkOrder order) {
        var source = order.source();
        var repo = source.repo() == null ? null : repos.get(source.repo(), BAD_REQUEST);
        var checkout = repo == null
                ? bundles.get(requireNonNull(source.bundle()))
                : new Checkout.Repository(repo.location(), source.commit(), repo.minted());
        var params = new Params(repo == null || repo.params() == null ? Map.of() : repo.params(), true, Map.of());
        return new ProjectEnvironment.Definition(
                checkout,
                provisioner.planSteps(template(source), params),
                source.detectsSetup(),
                order.tests().command());
    }

    /** Whether the default branch of the task's repo has every change of the patch. A bundle has no such branch. */
    boolean isMerged(WorkOrder order, Path patch) throws InterruptedException {
        if (patch.toFile().length() == 0) {
            return true;
        }
        var repo = repos.list().stream()
                .filter(candidate -> candidate.name().equals(order.source().repo()))
                .findFirst()
                .orElse(null);
        if (repo == null) {
            return false;
        }
        var tip = new Checkout.Repository(repo.location(), repos.resolve(repo, null), repo.minted());
        try (var source = service.acquireSource(tip, _ -> {});
                var checkout = service.createTemporaryCheckout()) {
            source.copyTo(checkout.site());
            return service.applyPatch(checkout.site(), patch, "--reverse --check")
                    .isEmpty();
        }
    }

    /** The template, less its own clone into the workspace and what only an ordinary task has, and always cached. */
    private Entry.Usable template(WorkOrder.Source source) {
        var entry = source.template() == null ? null : catalog.get(source.template(), BAD_REQUEST, BAD_REQUEST);
        var document = entry == null ? Json.object() : entry.document().deepCopy();
        Predicate<JsonNode> atTop = clone -> clone.path("dest")
                .asString(clone.has("url") ? "elsewhere" : ".")
                .matches("\\.?/?");
        var steps = document.withArrayProperty("steps");
        steps.removeIf(step -> step.path("type").asString("").equals("git-clone") && atTop.test(step));
        document.withArrayProperty("repos").removeIf(atTop);
        document.path("params").forEach(param -> ((ObjectNode) param).remove("required"));
        boolean hasSetupCommand =
                source.setupCommand() != null && !source.setupCommand().equals(WorkOrder.Source.NO_SETUP);
        if (hasSetupCommand) {
            steps.addObject().put("type", "shell").put("command", source.setupCommand());
        }
        if (!document.has("timeout_ms")) {
            document.put("timeout_ms", ProjectEnvironment.SETUP_TIMEOUT.toMillis());
        }
        if (!document.has("setup_network")) {
            document.set("setup_network", document.has("network") ? document.get("network") : Json.tree("public"));
        }
        document.put("network", "none").put("cache", true).remove(List.of("mcp", "deliverable"));
        // A caller's own command must not be able to name what only the operator's template may.
        var origin = new Entry.Origin(
                "delegation",
                entry != null && entry.trusted() && !hasSetupCommand,
                entry == null ? null : entry.folder());
        var derived =
                Entry.read(Json.bytes(document), requireNonNullElse(source.template(), "delegate"), origin, false);
        if (derived instanceof Entry.Usable usable) {
            return usable;
        }
        throw GarageException.invalid(derived.problems().getFirst().message());
    }
}
