package garage.server.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Locale;
import tools.jackson.databind.JsonNode;

/** Moves files to and from a server through one small buffer, and shows how far each has got. */
public final class Transfers {
    private static final int BUFFER_BYTES = 256 * 1024;
    private static final Duration ON_A_TERMINAL = Duration.ofMillis(100);
    private static final Duration IN_A_LOG = Duration.ofSeconds(10);

    private interface Sink {
        void write(byte[] bytes, int count) throws IOException;
    }

    private final Client client;
    private final Terminal terminal;

    public Transfers(Client client, Terminal terminal) {
        this.client = client;
        this.terminal = terminal;
    }

    /** Sends the file as the whole body. */
    JsonNode send(String target, Path file, String label) throws IOException, InterruptedException {
        return upload(target, "application/octet-stream", "", file, "", label);
    }

    /** Sends the file as the one part of a form, under this name. */
    public JsonNode upload(String target, Path file, String name) throws IOException, InterruptedException {
        if (name.chars().anyMatch(c -> c < ' ' || c == '\\')) {
            throw GarageException.invalid("A file's name must hold no backslash or control character: " + name);
        }
        String boundary = Ids.fresh("garage-");
        String head = "--%s\r\nContent-Disposition: form-data; name=\"file\"; filename=\"%s\"\r\n\r\n"
                .formatted(boundary, name.replace("\"", "\\\""));
        return upload(
                target, "multipart/form-data; boundary=" + boundary, head, file, "\r\n--" + boundary + "--\r\n", name);
    }

    /** A regular file appears whole or not at all. Returns its size. */
    public long save(Request request, Path file) throws IOException, InterruptedException {
        if (Files.exists(file) && !Files.isRegularFile(file)) { // Such as /dev/null, which must not be replaced.
            return write(request, file, String.valueOf(file.getFileName()));
        }
        Path real = Files.exists(file) ? file.toRealPath() : file;
        Path part = real.resolveSibling(Ids.fresh(".garage-"));
        part.toFile().deleteOnExit();
        try {
            long size = write(request, part, String.valueOf(file.getFileName()));
            Files.move(part, real, StandardCopyOption.ATOMIC_MOVE);
            return size;
        } finally {
            Files.deleteIfExists(part);
        }
    }

    /** To stdout: byte for byte, unless that is a terminal. */
    public void print(Request request) throws InterruptedException {
        client.read(request, (body, length) -> {
            if (!terminal.showsResults()) {
                return copy(body, terminal::bytes, Long.MAX_VALUE, length, "Downloading");
            }
            var text = new InputStreamReader(body, UTF_8);
            var buffer = new char[8192];
            for (int count; (count = text.read(buffer)) > 0; ) {
                terminal.fragment(new String(buffer, 0, count));
            }
            terminal.endLine();
            return 0L;
        });
    }

    private long write(Request request, Path file, String label) throws IOException, InterruptedException {
        try (var channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            return client.read(request, (body, length) -> {
                if (channel.size() > 0) { // A patient client is trying again.
                    channel.truncate(0);
                }
                return copy(body, (bytes, count) -> append(channel, bytes, count), Long.MAX_VALUE, length, label);
            });
        }
    }

    /** Its fault is unchecked, so that a full disk is not taken for a lost connection. */
    private static void append(FileChannel file, byte[] bytes, int count) {
        try {
            Channels.newOutputStream(file).write(bytes, 0, count);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private JsonNode upload(String target, String type, String head, Path file, String tail, String label)
            throws IOException, InterruptedException {
        byte[] before = head.getBytes(UTF_8);
        byte[] after = tail.getBytes(UTF_8);
        try (var channel = FileChannel.open(file)) {
            long size = channel.size();
            return client.upload(target, type, before.length + size + after.length, out -> {
                out.write(before);
                if (copy(
                                Channels.newInputStream(channel.position(0)),
                                (bytes, count) -> out.write(bytes, 0, count),
                                size,
                                size,
                                label)
                        < size) {
                    throw GarageException.invalid(file + " shrank while it was being sent");
                }
                out.write(after);
            });
        }
    }

    /** @param total -1 if unknown */
    private long copy(InputStream in, Sink out, long most, long total, String label) throws IOException {
        var buffer = new byte[BUFFER_BYTES];
        long period = (terminal.isLive() ? ON_A_TERMINAL : IN_A_LOG).toNanos();
        long start = System.nanoTime();
        long told = start;
        long done = 0;
        try {
            for (int count; (count = in.readNBytes(buffer, 0, (int) Math.min(buffer.length, most - done))) > 0; ) {
                out.write(buffer, count);
                done += count;
                if (System.nanoTime() - told >= period) {
                    told = System.nanoTime();
                    terminal.progress(progress(label, done, total, told - start));
                }
            }
            return done;
        } finally {
            terminal.status("");
        }
    }

    private static String progress(String label, long done, long total, long nanos) {
        return Text.tail(Terminal.brief(label), 24) + "  " + size(done)
                + (total > 0 ? " of " + size(total) + " (" + done * 100 / total + "%)" : "") + ", "
                + size((long) (done * 1e9 / (double) nanos)) + "/s";
    }

    public static String size(long bytes) {
        if (bytes < 1000) {
            return bytes + " B";
        }
        int power = Math.min(4, (int) (Math.log10(bytes * 1.00006) / 3)); // So that 999,990 is not "1000.0 kB".
        return String.format(Locale.ROOT, "%.1f %sB", bytes / Math.pow(1000, power), " kMGT".charAt(power));
    }
}
