package garage.templates.git;

import garage.core.Redactor;
import garage.core.Text;
import garage.core.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Looks up and clones repositories. Every failure is a {@link GarageException} that holds no credentials. */
public final class Clones {
    private static final Duration RESOLVE_LIMIT = Duration.ofSeconds(30);

    private interface Job {
        String run(Cloner cloner, Location location) throws IOException;
    }

    static {
        JGitSettings.install();
    }

    private Clones() {}

    /**
     * The commit that the ref names now: forty zeros in an empty repository. A commit id is returned as it is, but only
     * once the remote has let us in.
     */
    public static String resolve(Remote remote) throws InterruptedException {
        return run("read", remote, 0, RESOLVE_LIMIT, (cloner, location) -> cloner.resolve(location));
    }

    /** The first few, by name, for a refusal to offer. */
    public static String branches(Remote remote) throws InterruptedException {
        return run("read", remote, 0, RESOLVE_LIMIT, (cloner, location) -> cloner.branches(location));
    }

    /**
     * Returns the commit checked out: forty zeros in an empty repository. However it ends, nothing is writing to the
     * folder by then; after a failure the caller deletes it.
     */
    public static String into(Path emptyFolder, Remote remote, long maxBytes, Duration limit)
            throws InterruptedException {
        return run("clone", remote, maxBytes, limit, (cloner, location) -> cloner.clone(location, emptyFolder));
    }

    private static String run(String verb, Remote remote, long maxBytes, Duration limit, Job job)
            throws InterruptedException {
        var location = Location.of(remote.url(), remote.access().trusted());
        var budget = new Budget(maxBytes);
        var result = new CompletableFuture<String>();
        var runner = Thread.startVirtualThread(() -> {
            try {
                result.complete(Threads.offload(() -> {
                    try {
                        return job.run(new Cloner(remote, location, budget), location);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }));
            } catch (RuntimeException | Error e) {
                result.completeExceptionally(e);
            }
        });
        String reason;
        try {
            return result.get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            reason = Failures.reason(e);
        } catch (TimeoutException e) {
            reason = "it timed out after "
                    + (limit.toSeconds() > 0 ? limit.toSeconds() + " s" : limit.toMillis() + " ms");
        } finally {
            if (!result.isDone()) {
                budget.cancel();
                runner.interrupt();
                result.exceptionally(_ -> "").join();
            }
        }
        // A server's words are quoted, and it may echo what it was sent.
        String scrubbed = redactor(remote, location).scrub(reason).replaceAll("\\p{Cntrl}+", " ");
        throw Failures.of("Could not " + verb + " " + location.url() + ": " + Text.head(scrubbed.strip(), 600));
    }

    private static Redactor redactor(Remote remote, Location location) {
        var redactor = new Redactor();
        String token =
                remote.access().token() == null ? null : remote.access().token().reveal();
        if (token != null) {
            redactor.add(token).add(Requests.TOKEN_USER + token);
        }
        if (location instanceof Location.Web web && web.login() != null) {
            String[] parts = web.login().split(":", 2);
            redactor.add(parts[1]);
            if (parts[0].length() >= 8) { // A token may stand as the user; a short name would match ordinary words.
                redactor.add(parts[0]);
            }
            redactor.add(web.login());
        }
        return redactor;
    }
}
