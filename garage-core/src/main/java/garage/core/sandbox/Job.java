package garage.core.sandbox;

import garage.core.Redactor;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A command that has been started. It runs until it exits, is killed, or its sandbox stops. Thread-safe. */
public final class Job {
    /** How long output may trail a command's exit, from a {@code tee} say, before it counts as background output. */
    private static final Duration DRAIN = Duration.ofMillis(100);

    private static final Duration KILL_GRACE = Duration.ofSeconds(2);

    private final InitLink link;
    private final int id;
    private final Consumer<byte[]> outputListener;
    private final OutputBuffer stdout = new OutputBuffer();
    private final OutputBuffer stderr = new OutputBuffer();
    private final Redactor.StreamMasker stdoutMasker;
    private final Redactor.StreamMasker stderrMasker;
    private final CountDownLatch exited = new CountDownLatch(1);
    private final CountDownLatch drained = new CountDownLatch(1);
    private volatile int exitCode = -1;

    Job(InitLink link, int id, Redactor redactor, Consumer<byte[]> outputListener) {
        stdoutMasker = redactor.openStream();
        stderrMasker = redactor.openStream();
        this.outputListener = outputListener;
        this.link = link;
        this.id = id;
    }

    public boolean isRunning() {
        return exited.getCount() > 0;
    }

    /** Returns whether it has ended. */
    public boolean await(Duration patience) throws InterruptedException {
        boolean ended = await(exited, patience);
        if (ended && !await(drained, DRAIN)) {
            link.discardOutput(id);
        }
        return ended;
    }

    /** The output since the last call, with secrets masked. While it is running, the exit code is -1. */
    public CommandResult take() {
        if (!isRunning()) {
            emit(stdout, stdoutMasker.flush());
            emit(stderr, stderrMasker.flush());
        }
        var result = new CommandResult(
                stdout.take(), stderr.take(), exitCode, exitCode < 0 && !isRunning() ? link.endedBecause() : null);
        return isRunning() ? result : result.withNotes(link.checkWorkspace());
    }

    /** Ends its process group, and waits for that. */
    public void kill() throws InterruptedException {
        kill('G', "a command could not be stopped");
    }

    void signal() {
        Thread.startVirtualThread(() -> link.send('G', id, ""));
    }

    CommandResult finish(Duration timeout) throws InterruptedException {
        if (await(timeout)) {
            return take();
        }
        String reason = "it did not finish within " + timeout.toMillis() + " ms";
        kill('K', reason);
        var result = take();
        return new CommandResult(result.stdout(), result.stderr(), result.exitCode(), reason);
    }

    /** Returns whether nothing more is to come. */
    boolean receive(byte kind, byte[] payload) {
        switch (kind) {
            case 'O' -> emit(stdout, stdoutMasker.mask(payload));
            case 'E' -> emit(stderr, stderrMasker.mask(payload));
            case 'X' -> {
                exitCode = payload.length == 1 ? Byte.toUnsignedInt(payload[0]) : 255;
                exited.countDown();
            }
            default -> drained.countDown();
        }
        return !isRunning() && drained.getCount() == 0;
    }

    void abandon() {
        exited.countDown();
        drained.countDown();
    }

    private void emit(OutputBuffer buffer, byte[] bytes) {
        if (bytes.length > 0) {
            outputListener.accept(bytes);
            buffer.append(bytes, bytes.length);
        }
    }

    private void kill(char how, String reason) throws InterruptedException {
        link.send(how, id, "");
        if (!await(KILL_GRACE)) {
            link.stopSandbox(reason);
        }
    }

    private static boolean await(CountDownLatch latch, Duration limit) throws InterruptedException {
        return latch.await(limit.toNanos(), TimeUnit.NANOSECONDS);
    }
}
