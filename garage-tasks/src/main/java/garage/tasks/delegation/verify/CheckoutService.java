package garage.tasks.delegation.verify;

import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Text;
import garage.core.files.FileHistory;
import garage.core.files.Folder;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.Sandboxes;
import garage.core.usage.Allowance;
import garage.core.workspace.Area;
import garage.core.workspace.Setup;
import garage.templates.provision.Checkout;
import garage.templates.provision.Provisioner;
import garage.templates.provision.SnapshotLease;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Creates the checkouts and sandboxes of one namespace's verifications. Thread-safe. */
public final class CheckoutService {
    private static final String STATE_FILE = "state";
    private static final Duration APPLY_TIMEOUT = Duration.ofMinutes(10);

    /** A checkout that is deleted when it is closed. */
    public record TemporaryCheckout(Setup.Site site, Runnable deletion) implements AutoCloseable {
        @Override
        public void close() {
            deletion.run();
        }
    }

    private final Provisioner provisioner;
    private final Sandboxes sandboxes;
    private final Allowance allowance;
    private final Area area;
    private final FileHistory history;

    public CheckoutService(
            Provisioner provisioner, Sandboxes sandboxes, Allowance allowance, Area area, FileHistory history) {
        this.provisioner = provisioner;
        this.sandboxes = sandboxes;
        this.allowance = allowance;
        this.area = area;
        this.history = history;
    }

    /** Returns an empty one, with a home directory and a file history of its own. */
    public TemporaryCheckout createTemporaryCheckout() {
        Path staging = area.root().stage(area.namespace()).root();
        var files = new Folder(staging.resolve("work"));
        files.create();
        return new TemporaryCheckout(
                new Setup.Site("", files, staging.resolve("home"), true, _ -> {}, staging.resolve("history")),
                () -> area.root().discard(staging));
    }

    /** Returns the snapshot of the commit's files alone. Its copies come with their state in their file history. */
    public SnapshotLease acquireSource(Checkout checkout, Consumer<Setup.Progress> progress)
            throws InterruptedException {
        return provisioner.acquireSnapshot("source " + checkout.getIdentity(), progress, (site, metadata) -> {
            provisioner.checkOut(checkout, site);
            metadata.write(STATE_FILE, captureState(site).getBytes(UTF_8), null);
        });
    }

    static String getState(SnapshotLease source) {
        return source.getMetadata().readText(STATE_FILE, 100);
    }

    String captureState(Setup.Site site) throws InterruptedException {
        return history.capture(requireNonNull(site.history()), site.files());
    }

    Sandbox openSandbox(Setup.Site site, Envelope envelope) {
        return sandboxes.open(area.namespace(), site.files(), site.home(), Map.of(), () -> envelope);
    }

    /**
     * Runs {@code git apply} in a sandbox, as the caller will in their own checkout.
     *
     * @param options further options of {@code git apply}
     * @return git's message if the patch does not apply
     */
    public Optional<String> applyPatch(Setup.Site site, Path patch, String options) throws InterruptedException {
        site.files().copyIn(Folder.above(patch), patch.toString(), ".git/garage.patch");
        var sandbox = openSandbox(site, Envelope.DEFAULT.confined(Network.NONE, false));
        try {
            var result = sandbox.run(
                    "test ! -s .git/garage.patch || git apply --whitespace=nowarn " + options + " .git/garage.patch",
                    APPLY_TIMEOUT);
            return result.succeeded() ? Optional.empty() : Optional.of(Text.tail(result.stderr(), 500));
        } finally {
            sandbox.stop();
            site.files().delete(".git/garage.patch");
        }
    }

    void requireApplied(Setup.Site site, Path patch) throws InterruptedException {
        var error = applyPatch(site, patch, "");
        if (error.isPresent()) {
            throw new GarageException(WORKSPACE_ERROR, "The patch does not apply to the base commit: " + error.get());
        }
    }

    /** Waits until the namespace's {@code max_running} allows another command. */
    FairQueue.Permit acquirePermit() throws InterruptedException {
        return allowance.permit();
    }

    Provisioner getProvisioner() {
        return provisioner;
    }
}
