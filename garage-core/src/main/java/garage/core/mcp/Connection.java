package garage.core.mcp;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Redactor;
import garage.core.Text;
import garage.core.tool.ToolOutput;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One server as one identity, connected on demand and again whenever the link is lost. Here its time is bounded, and its
 * secrets are taken out of all that it says. Thread-safe.
 */
final class Connection implements AutoCloseable {
    static final Duration CALL_TIME = Duration.ofMinutes(5);

    private static final Duration LIST_TIME = Duration.ofSeconds(30);
    /** A command may have to download the server first. */
    private static final Duration COMMAND_LIST_TIME = Duration.ofMinutes(2);

    private static final int MAX_TOOLS = 256;
    private static final int MAX_PAGES = 100;

    private final McpServer server;
    private final Channel.Opener opener;
    private final Redactor redactor = new Redactor();
    private final ReentrantLock connecting = new ReentrantLock();
    private final Set<FutureTask<?>> running = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Protocol link;
    private volatile @Nullable String failure;
    private volatile boolean closed;

    Connection(McpServer server, Channel.Opener opener) {
        this.server = server;
        this.opener = opener;
        server.secrets().forEach(redactor::add);
    }

    /** In order of name. */
    List<ListedTool> tools() throws InterruptedException {
        // A name or schema cannot be mended, so a tool that gives a secret away there is left out.
        Predicate<String> harmless = text -> redactor.scrub(text).equals(text);
        return within(server.command() == null ? LIST_TIME : COMMAND_LIST_TIME, protocol -> {
            var tools = new TreeMap<String, ListedTool>();
            String cursor = null;
            for (int pages = 0; pages < MAX_PAGES; pages++) {
                var page = protocol.tools(cursor);
                if (!page.path("tools").isArray()) {
                    throw new IOException("its answer is not a list of tools");
                }
                for (var item : page.path("tools")) {
                    ListedTool.of(item, redactor)
                            .filter(tool -> harmless.test(tool.name() + tool.schema()))
                            .ifPresent(tool -> tools.putIfAbsent(tool.name(), tool));
                    if (tools.size() > MAX_TOOLS) {
                        throw new IOException("it has more than " + MAX_TOOLS + " tools");
                    }
                }
                cursor = page.path("nextCursor").asString("");
                if (cursor.isEmpty()) {
                    return List.copyOf(tools.values());
                }
            }
            throw new IOException("its list of tools has more than " + MAX_PAGES + " pages");
        });
    }

    ToolOutput call(ListedTool tool, ObjectNode arguments) throws InterruptedException {
        return within(CALL_TIME, protocol -> {
            try {
                return Results.read(protocol.call(tool, arguments), redactor);
            } catch (Protocol.Refusal e) {
                return ToolOutput.error(explained(e));
            }
        });
    }

    /** Why the last use failed, if it did. */
    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    /** For good, and without waiting. */
    @Override
    public void close() {
        closed = true;
        running.forEach(work -> work.cancel(true));
        var last = link;
        if (last != null) {
            last.channel().close();
        }
    }

    private interface Work<T> {
        T on(Protocol protocol) throws IOException, InterruptedException;
    }

    private <T> T within(Duration limit, Work<T> work) throws InterruptedException {
        var task = new FutureTask<T>(() -> {
            try {
                return work.on(connected());
            } catch (Channel.SessionExpired e) { // The server did not act on it, so it is safe to repeat.
                return work.on(connected());
            }
        });
        running.add(task);
        try {
            Thread.startVirtualThread(task);
            T result = task.get(limit.toMillis(), TimeUnit.MILLISECONDS);
            failure = null;
            return result;
        } catch (TimeoutException e) {
            throw failed("no answer within " + limit.toSeconds() + " s");
        } catch (CancellationException e) {
            throw failed("the connection was closed");
        } catch (ExecutionException e) {
            throw failed(explained(e));
        } finally {
            task.cancel(true);
            running.remove(task);
        }
    }

    private Protocol connected() throws IOException, InterruptedException {
        connecting.lockInterruptibly();
        try {
            var current = link;
            if (!closed && (current == null || !current.channel().isOpen())) {
                if (current != null) {
                    current.channel().close();
                }
                current = Protocol.negotiate(opener);
                link = current;
            }
            if (closed || current == null) {
                close();
                throw new IOException("the connection was closed");
            }
            return current;
        } finally {
            connecting.unlock();
        }
    }

    private String explained(Throwable thrown) {
        var cause = thrown;
        while (!(cause instanceof IOException) && cause.getCause() != null) {
            cause = cause.getCause();
        }
        String message = cause instanceof UnknownHostException
                ? "its host name does not resolve"
                : requireNonNullElse(cause.getMessage(), "the connection broke");
        return Text.ends(redactor.scrub(message), 1000);
    }

    private GarageException failed(String why) {
        failure = why;
        return GarageException.invalid(server + " failed: " + why);
    }
}
