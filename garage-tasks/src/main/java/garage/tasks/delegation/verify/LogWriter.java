package garage.tasks.delegation.verify;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Text;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Appends a command's output to a file, and reports its latest line. Thread-safe. */
final class LogWriter implements Consumer<byte[]>, AutoCloseable {
    static final int MAX_MEGABYTES = 256;

    private static final int MAX_INSPECTED_BYTES = 4096;
    private static final int MAX_PROGRESS_CHARS = 200;

    private final OutputStream file;
    private final Consumer<String> latestLineListener;
    private String unfinishedLine = "";
    private long byteCount;
    private @Nullable IOException failure;

    LogWriter(Path path, Consumer<String> latestLineListener) {
        this.latestLineListener = latestLineListener;
        try {
            // Not a channel, which an interrupt of the writing thread would close.
            file = new FileOutputStream(path.toFile(), true);
        } catch (IOException e) {
            throw createWriteError(e);
        }
    }

    @Override
    public synchronized void accept(byte[] output) {
        byteCount += output.length;
        if (isTruncated()) {
            return;
        }
        try {
            file.write(output);
        } catch (IOException e) {
            failure = e;
        }
        int tailLength = Math.min(output.length, MAX_INSPECTED_BYTES);
        reportLatestLine(new String(output, output.length - tailLength, tailLength, UTF_8));
    }

    /** Whether output was dropped because there was more than {@link #MAX_MEGABYTES} of it. */
    synchronized boolean isTruncated() {
        return byteCount > (long) MAX_MEGABYTES << 20;
    }

    @Override
    public synchronized void close() {
        try (file) {
            if (failure != null) {
                throw failure;
            }
        } catch (IOException e) {
            throw createWriteError(e);
        }
    }

    private void reportLatestLine(String output) {
        String text = unfinishedLine + output;
        int lineStart = findLineStart(text);
        unfinishedLine = Text.tail(text.substring(lineStart), MAX_PROGRESS_CHARS);
        String trimmed = text.stripTrailing();
        if (!trimmed.isEmpty()) {
            latestLineListener.accept(
                    Text.head(trimmed.substring(findLineStart(trimmed)).strip(), MAX_PROGRESS_CHARS));
        }
    }

    private static int findLineStart(String text) {
        return Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    }

    private static GarageException createWriteError(IOException cause) {
        return new GarageException(UNAVAILABLE, "Cannot write the log: " + cause.getMessage());
    }
}
