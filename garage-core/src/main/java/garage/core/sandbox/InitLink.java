package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Redactor;
import garage.core.Threads;
import garage.core.sandbox.git.GitGuard;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The server's end of the conversation with a sandbox's first process, {@code garage-init.pl}, which describes the
 * frames. A command can take over that process, so nothing it sends is trusted beyond being that sandbox's output.
 */
final class InitLink {
    private static final int HEADER = 9;
    private static final int MAX_FRAME = 64 * 1024;

    private final SocketChannel socket;
    private final Consumer<String> stopSandbox;
    private final @Nullable GitGuard gitGuard;
    private final Map<Integer, Job> running = new ConcurrentHashMap<>();
    private final AtomicInteger lastId = new AtomicInteger();
    private final AtomicReference<@Nullable String> endedBecause = new AtomicReference<>();

    InitLink(SocketChannel socket, Consumer<String> stopSandbox, @Nullable GitGuard gitGuard) {
        this.gitGuard = gitGuard;
        this.socket = socket;
        this.stopSandbox = stopSandbox;
    }

    Job start(String command, Map<String, String> environment, Redactor redactor, Consumer<byte[]> outputListener) {
        if (gitGuard != null) {
            gitGuard.synchronizeRepositories();
        }
        var request = new StringBuilder(command);
        environment.forEach(
                (name, value) -> request.append('\0').append(name).append('=').append(value));
        int id = lastId.incrementAndGet();
        var job = new Job(this, id, redactor, outputListener);
        running.put(id, job);
        send('R', id, request.toString());
        if (!isOpen()) {
            job.abandon();
        }
        return job;
    }

    /** To be called after a command has ended. Returns lines to add to its stderr. */
    String checkWorkspace() {
        if (gitGuard == null) {
            return "";
        }
        gitGuard.checkWorkspace();
        return gitGuard.takeNotes();
    }

    void discardOutput(int id) {
        if (running.remove(id) != null) {
            send('D', id, "");
        }
    }

    void stopSandbox(String reason) {
        stopSandbox.accept(reason);
    }

    @Nullable
    String endedBecause() {
        return endedBecause.get();
    }

    boolean isBusy() {
        return running.values().stream().anyMatch(Job::isRunning);
    }

    boolean isOpen() {
        return endedBecause.get() == null;
    }

    /** Hands each frame to its command, until the link ends. */
    void listen() {
        var in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(socket), 1024));
        try {
            while (true) {
                byte kind = in.readByte();
                int id = in.readInt();
                var job = running.get(id);
                int length = in.readInt();
                if (length < 0 || length > MAX_FRAME) {
                    throw new IOException("Not a frame");
                }
                var payload = new byte[length];
                in.readFully(payload);
                if (job != null && job.receive(kind, payload)) {
                    running.remove(id);
                }
                if (length > 1024) {
                    Threads.giveWay();
                }
            }
        } catch (IOException e) {
            stopSandbox.accept("its sandbox ended");
        }
    }

    void close(String reason) {
        endedBecause.compareAndSet(null, reason);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            running.values().forEach(Job::abandon);
        }
    }

    synchronized void send(char kind, int id, String text) {
        byte[] payload = text.getBytes(UTF_8);
        var frame = ByteBuffer.allocate(HEADER + payload.length)
                .put((byte) kind)
                .putInt(id)
                .putInt(payload.length)
                .put(payload)
                .flip();
        try {
            while (frame.hasRemaining()) {
                socket.write(frame);
            }
        } catch (IOException e) {
            stopSandbox.accept("its sandbox ended");
        }
    }
}
