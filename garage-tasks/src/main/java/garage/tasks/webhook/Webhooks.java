package garage.tasks.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.FairQueue;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Sql;
import garage.core.store.Vault;
import java.io.IOException;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends a namespace's webhooks from its outbox: in order for each task, and each task on a thread of its own. Thread-safe. */
public final class Webhooks {
    private static final Logger log = LoggerFactory.getLogger(Webhooks.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration HISTORY_KEPT = Duration.ofDays(30);
    private static final Duration STORE_RETRY = Duration.ofSeconds(5);
    private static final Duration MAX_STORE_RETRY = Duration.ofMinutes(1);
    private static final int MAX_URL = 2000;
    private static final int AT_ONCE = 256;
    private static final int AT_ONCE_TO_ONE_URL = 32;

    /** @param trusted whether an admin gave it */
    record Address(URI url, boolean trusted) {}

    private final Outbox outbox;
    private final Vault vault;
    private final Cipher cipher;
    private final Http http;
    private final Clock clock;
    /** By URL, so that one which hangs cannot take the connections that the others need. */
    private final FairQueue connections = new FairQueue(AT_ONCE);

    private final ExecutorService senders = Executors.newVirtualThreadPerTaskExecutor();
    /** The tasks that have a sender, and whether it has been told of more since it last looked. */
    private final Map<String, Boolean> sending = new ConcurrentHashMap<>();

    private volatile Instant nextPruning = Instant.MIN;

    public Webhooks(Database database, Vault vault, Cipher cipher, Http http, Clock clock) {
        this.outbox = new Outbox(database);
        this.vault = vault;
        this.cipher = cipher;
        this.http = http;
        this.clock = clock;
    }

    /** Resumes the deliveries that the last server left pending. */
    public void start() {
        outbox.tasksOwed().forEach(this::send);
    }

    public static boolean hasUnfinished(Database database) {
        return !new Outbox(database).tasksOwed().isEmpty();
    }

    /** As {@link #checked} for a non-admin, but looks up no name: the address is checked at each attempt anyway. */
    public static String sealed(String url, Cipher cipher) {
        return cipher.seal(new Address(Http.url(url, "`callback_url`"), false));
    }

    /** Refuses a URL that the caller may not have called. Returns it in the form in which it is stored. */
    public String checked(String url, boolean byAdmin) {
        if (url.length() > MAX_URL) {
            throw GarageException.invalid("`callback_url` may have at most " + MAX_URL + " characters");
        }
        var address = new Address(Http.url(url, "`callback_url`"), byAdmin);
        try {
            client(address).check(address.url());
        } catch (GarageException e) {
            throw GarageException.invalid("`callback_url`: " + e.getMessage());
        }
        return cipher.seal(address);
    }

    /** The SQL that puts one in the outbox. Once that is committed, call {@link #send}. */
    public Consumer<Sql> enqueuing(String taskId, String address, String status, String body) {
        return outbox.adding(
                taskId,
                new Dispatch(Ids.fresh("msg_"), status, Dispatch.State.PENDING, now(), now(), List.of()),
                address,
                body);
    }

    /** Returns at once. */
    public void send(String taskId) {
        if (sending.put(taskId, true) == null) {
            try {
                senders.execute(() -> drain(taskId));
            } catch (RejectedExecutionException e) {
                // The next server sends it.
            }
        }
    }

    /** Oldest first. */
    public List<Dispatch> history(String taskId) {
        return outbox.history(taskId);
    }

    public String secret() {
        return signingSecret().current().reveal();
    }

    public synchronized String rotateSecret() {
        vault.put(
                SigningSecret.KEY,
                SigningSecret.after(vault.get(SigningSecret.KEY).orElse(null), now()));
        return secret();
    }

    public void close() {
        senders.shutdownNow();
    }

    private void drain(String taskId) {
        try {
            var retryDelay = STORE_RETRY;
            do {
                sending.put(taskId, false);
                try {
                    for (var next = outbox.next(taskId); next.isPresent(); next = outbox.next(taskId)) {
                        attempt(next.get());
                    }
                } catch (RuntimeException | Error e) {
                    // The task stays in `sending`, so no other sender would take over if this one ended.
                    Thread.sleep(retryDelay);
                    log.warn("The webhooks of task {} are delayed: {}", taskId, e.toString());
                    retryDelay = Collections.min(List.of(retryDelay.multipliedBy(2), MAX_STORE_RETRY));
                    sending.put(taskId, true);
                }
            } while (!sending.remove(taskId, false));
        } catch (InterruptedException e) {
            // The next server goes on from the outbox.
        }
    }

    private void attempt(Outbox.Pending pending) throws InterruptedException {
        Thread.sleep(Duration.between(
                clock.instant(), requireNonNull(pending.dispatch().nextAttemptAt())));
        var address = cipher.tryOpen(pending.address(), Address.class).orElse(null);
        if (address == null) {
            outbox.update(
                    pending, pending.dispatch().givenUp(now(), "The callback URL was lost with master.key"), now());
            return;
        }
        Dispatch.Attempt attempt;
        try (var _ =
                connections.take(address.url().getAuthority() + address.url().getPath(), () -> AT_ONCE_TO_ONE_URL)) {
            attempt = post(address, pending.dispatch().id(), outbox.body(pending));
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        outbox.update(
                pending,
                pending.dispatch()
                        .after(attempt, now(), ThreadLocalRandom.current().nextDouble()),
                now());
        if (now().isAfter(nextPruning)) {
            nextPruning = now().plus(Duration.ofHours(1));
            outbox.prune(now().minus(HISTORY_KEPT));
        }
    }

    private Dispatch.Attempt post(Address address, String id, String body) {
        var at = now();
        var headers = signingSecret().headers(id, at, body);
        try {
            return new Dispatch.Attempt(
                    at,
                    client(address)
                            .fetch("POST", address.url(), headers, List.of(body.getBytes(UTF_8)), 1024, PATIENCE)
                            .status(),
                    null);
        } catch (IOException | GarageException | IllegalArgumentException e) {
            return new Dispatch.Attempt(at, null, Text.head(String.valueOf(e.getMessage()), 300));
        }
    }

    private synchronized SigningSecret signingSecret() {
        if (vault.get(SigningSecret.KEY).isEmpty()) {
            vault.put(SigningSecret.KEY, SigningSecret.after(null, now()));
        }
        return vault.get(SigningSecret.KEY).orElseThrow();
    }

    private Http client(Address address) {
        return address.trusted() ? http : http.confinedTo(Network.PUBLIC);
    }

    private Instant now() {
        return Instant.ofEpochMilli(clock.millis());
    }
}
