package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.LineReader;
import java.io.BufferedReader;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/** Reads the data of each event in a {@code text/event-stream}. Not thread-safe. */
public final class ServerSentEvents {
    /** Sees each line as it is read. */
    public interface Tap {
        void line(String line) throws IOException;
    }

    private final BufferedReader lines;
    private final Tap tap;
    private long bytesOfEvent;
    private boolean atStart = true;

    public ServerSentEvents(InputStream stream, long maxEventBytes) {
        this(stream, maxEventBytes, _ -> {});
    }

    /** @param maxEventBytes held to within the few kilobytes that are read ahead */
    public ServerSentEvents(InputStream stream, long maxEventBytes, Tap tap) {
        this.tap = tap;
        var bounded = new FilterInputStream(stream) {
            @Override
            public int read(byte[] buffer, int offset, int length) throws IOException {
                if (bytesOfEvent > maxEventBytes) {
                    throw new LineReader.TooLong(maxEventBytes);
                }
                int count = super.read(buffer, offset, length);
                bytesOfEvent += count;
                return count;
            }
        };
        lines = new BufferedReader(new InputStreamReader(bounded, UTF_8), 2048);
    }

    /** Empty for a comment or an event without data, and null at the end. */
    public @Nullable String next() throws IOException {
        bytesOfEvent = 0;
        if (atStart) {
            atStart = false;
            lines.mark(1);
            if (lines.read() != '\uFEFF') {
                lines.reset();
            }
        }
        var data = new ArrayList<String>(1);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            tap.line(line);
            if (line.startsWith("data:")) {
                data.add(line.substring(line.startsWith(" ", 5) ? 6 : 5));
            } else if (line.isEmpty() || (data.isEmpty() && line.startsWith(":"))) {
                return String.join("\n", data);
            }
        }
        return data.isEmpty() ? null : String.join("\n", data);
    }
}
