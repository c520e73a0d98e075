package garage.templates.git;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.eclipse.jgit.lib.EmptyProgressMonitor;

/** What one clone may use, its submodules included. Any thread may cancel it; the rest is for the thread that works. */
final class Budget extends EmptyProgressMonitor {
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    /** For what cannot be streamed: a commit, a tree, a delta, and a delta's base and result. */
    static final long MAX_IN_MEMORY = Math.min(HEAP / 16, 256 << 20);

    static final String OBJECT_TOO_LARGE = "it holds an object that is too large to unpack in the server's memory";

    /** What a file or folder costs besides its content: half a block on average, and a million empty ones are not free. */
    static final int PER_FILE = 2048;

    private final long maxBytes;
    private long spent;
    private volatile boolean cancelled;

    Budget(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    void cancel() {
        cancelled = true;
    }

    long spent() {
        return spent;
    }

    /** Called before the bytes are written. */
    void spend(long bytes) {
        check();
        if (bytes < 0 || bytes > maxBytes - spent) {
            throw Failures.of("it is too large: the limit is "
                    + (maxBytes >= 10 << 20 ? (maxBytes >> 20) + " MiB" : maxBytes + " bytes"));
        }
        spent += bytes;
    }

    /** Called at every step of every loop whose length the repository decides. */
    void check() {
        expectInMemory(0);
    }

    /**
     * JGit keeps a record for each object and ref, and the base of each unfinished delta, with no bound of its own. So the
     * heap itself is watched. The gap between the two marks keeps a nearly full one from being collected at every step.
     */
    void expectInMemory(long bytes) {
        if (cancelled) {
            throw Failures.of("it was cancelled");
        }
        if (heapUsed() + bytes > HEAP * 0.7) {
            if (bytes < HEAP / 2) {
                System.gc();
            }
            if (heapUsed() + bytes > HEAP * 0.6) {
                throw Failures.of("it is too large for the memory that the server has free");
            }
        }
    }

    /** JGit asks {@code isCancelled} too seldom: never within a chain of deltas. */
    @Override
    public void update(int completed) {
        check();
    }

    OutputStream metered(OutputStream target) {
        return new FilterOutputStream(target) {
            @Override
            public void write(int value) throws IOException {
                spend(1);
                out.write(value);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                spend(length);
                out.write(bytes, offset, length);
            }
        };
    }

    private static long heapUsed() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
