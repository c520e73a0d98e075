package garage.server.box;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import garage.auth.Namespace;
import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.net.Network;
import garage.core.sandbox.Layout;
import garage.core.session.NewSession;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.session.Sessions;
import garage.core.store.DataDirectory;
import garage.core.workspace.Setup;
import garage.server.Garage;
import garage.server.http.Listener;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import garage.server.tenant.Tenant;
import garage.templates.box.Manifest;
import garage.templates.provision.Params;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running box: Glovebox's protocol in front of a Garage that has one template, and a session for each socket. */
public final class Box implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Box.class);
    private static final Duration SWEEP_EVERY = Duration.ofMinutes(5);

    private final Deployment deployment;
    private final Buckets buckets;
    private final DataDirectory data;
    private final Garage garage;
    private final Tenant tenant;
    private final Shelf shelf;
    private final Inputs inputs;
    private final Map<String, Visit> visits = new ConcurrentHashMap<>();
    private final Listener listener;
    private final Thread sweeper;

    /**
     * Listens only once all that a prompt needs is known to be there.
     *
     * @param home the user's data directory. The box reads its settings there, and keeps its own files in a folder apart
     */
    public Box(Deployment deployment, Path home, Flags flags) throws InterruptedException {
        this.deployment = deployment;
        var manifest = deployment.manifest();
        var environment = new HashMap<>(deployment.environment());
        environment.put("GLORP_GARAGE_TITLES", "off");
        buckets = new Buckets(manifest.storagePolicy(), environment);
        Path own = home.resolve("boxes").resolve(manifest.name());
        var settings = Settings.loadEmbedded(
                        home,
                        new Flags(
                                flags.host(),
                                requireNonNullElse(flags.port(), deployment.port()),
                                own.resolve("workspaces"),
                                flags.model(),
                                null,
                                flags.sandbox()),
                        environment)
                .with(new Layout(manifest.fs(), List.of(Folder.createPrivate(home), withKey(deployment.folder()))));
        data = new DataDirectory(own);
        garage = new Garage(data, settings, environment);
        // No socket outlives its server, so neither may a turn.
        var root = new Folder(data.root());
        Stream.of("namespaces/default", "workspaces/default", "workspaces/.homes")
                .forEach(root::delete);
        tenant = garage.tenants().get(Namespace.DEFAULT.id());
        tenant.assign(turn -> new BoxDuty(manifest, turn));
        sessions().start(new Router());
        check();
        shelf = new Shelf(data.root().resolve("files"), Clock.systemUTC());
        inputs = new Inputs(
                manifest.storagePolicy().inputs(),
                garage.http().confinedTo(Network.PUBLIC),
                shelf,
                buckets,
                settings.maxUploadBytes());
        listener = new Door(this, deployment.key()).listen(settings.host(), settings.port());
        sweeper = Threads.every(SWEEP_EVERY, "garage-box-sweeper", shelf::sweep);
        log.info("The box {} is serving {}", deployment, listener.url());
    }

    @Override
    public void close() {
        sweeper.interrupt();
        visits.values().forEach(Visit::dismiss);
        var patience = new Countdown(Duration.ofSeconds(3));
        while (!visits.isEmpty() && !patience.isOver()) {
            LockSupport.parkNanos(10_000_000);
        }
        listener.close();
        garage.close();
        buckets.close();
    }

    Manifest manifest() {
        return deployment.manifest();
    }

    String publicUrl() {
        return requireNonNullElseGet(deployment.publicUrl(), () -> "http://localhost:" + listener.port());
    }

    Path scratch() {
        return data.scratch();
    }

    Shelf shelf() {
        return shelf;
    }

    Buckets buckets() {
        return buckets;
    }

    Inputs inputs() {
        return inputs;
    }

    Sessions sessions() {
        return tenant.sessions();
    }

    /** The workspace, with the other mounts. */
    Folder filesOf(Session session) {
        return tenant.sandboxIn(session.workspace()).files();
    }

    Visit admit(Sender sender) {
        var visit = new Visit(this, sender);
        visits.put(visit.id(), visit);
        Thread.startVirtualThread(() -> {
            try {
                visit.run();
            } finally {
                visits.remove(visit.id());
            }
        });
        return visit;
    }

    /** Returns once the template has filled its workspace. */
    Session newSession(String id) {
        var request =
                new NewSession(id, null, ModelChoice.DEFAULT, deployment.mode(), null, setup(), null, null, false);
        return sessions().create(request);
    }

    private @Nullable Setup setup() {
        return tenant.provisioner().setup(deployment.template(), new Params(Map.of(), true, deployment.params()));
    }

    private void check() throws InterruptedException {
        setup();
        try {
            tenant.models().resolve(ModelChoice.DEFAULT, null);
        } catch (ModelException e) {
            throw GarageException.invalid(e.failure().sentence());
        }
        var problem = garage.sandboxes().probe();
        if (problem.isPresent()) {
            throw new GarageException(
                    UNAVAILABLE,
                    problem.get() + " docs/boxes.md says what a container needs, and what --sandbox none gives up.");
        }
        if (!garage.sandboxes().isolates()) {
            log.warn(
                    "The sandbox is off: commands run as this server's user, and can read its keys and every socket's files."
                            + " The mounts are not at their paths, and none is read-only");
        }
    }

    /** The folder that may hold the key. */
    private static Path withKey(Path folder) {
        Path real = Folder.createPrivate(folder);
        return Files.exists(real.resolveSibling(BoxBuilder.KEY)) ? requireNonNull(real.getParent()) : real;
    }

    /** Hands each session's news to its socket. */
    private final class Router implements SessionObserver {
        @Override
        public void committed(Change change) {
            narrator(change.session())
                    .ifPresent(narrator -> change.events().forEach(event -> narrator.retell(event, change.helper())));
        }

        @Override
        public void saying(Session session, String delta) {
            narrator(session).ifPresent(narrator -> narrator.saying(delta));
        }

        @Override
        public void onDraftDiscarded(Session session) {
            narrator(session).ifPresent(Narrator::discardDraft);
        }

        @Override
        public void compacting(Session session) {
            narrator(session).ifPresent(Narrator::compacting);
        }

        private Optional<Narrator> narrator(Session session) {
            return Optional.ofNullable(visits.get(session.spec().id())).map(Visit::narrator);
        }
    }
}
