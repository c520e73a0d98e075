package garage.server.backup;

import garage.core.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** Compresses on several cores, as one gzip member after another, which every reader takes as one stream. */
final class Gzip extends OutputStream {
    private static final int BLOCK = 1 << 20;
    private static final int AHEAD = Math.min(8, Runtime.getRuntime().availableProcessors());
    private static final int STRETCH = 16 << 10;

    private final OutputStream out;
    private final Deque<CompletableFuture<byte[]>> members = new ArrayDeque<>();
    private final ByteArrayOutputStream block = new ByteArrayOutputStream(BLOCK);

    Gzip(OutputStream out) {
        this.out = out;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        block.write(bytes, from, length);
        if (block.size() >= BLOCK) {
            drainTo(AHEAD);
        }
    }

    /** Leaves the stream beneath open. */
    @Override
    public void close() throws IOException {
        drainTo(0);
    }

    private void drainTo(int pending) throws IOException {
        byte[] plain = block.toByteArray();
        block.reset();
        members.add(CompletableFuture.supplyAsync(() -> member(plain), Threads.PLATFORM));
        while (members.size() > pending) {
            out.write(Threads.await(members.remove()));
        }
    }

    private static byte[] member(byte[] plain) {
        var packed = new ByteArrayOutputStream(plain.length + 4096);
        try (var member = new Member(packed)) {
            for (int at = 0; at < plain.length; at += STRETCH) {
                int end = Math.min(plain.length, at + STRETCH);
                member.use(looksRandom(plain, at, end) ? Deflater.NO_COMPRESSION : Deflater.BEST_SPEED);
                member.write(plain, at, end - at);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }

    /** Git's packs and media do not shrink, and are the slowest to try. A thousand of their bytes have nearly every value. */
    private static boolean looksRandom(byte[] bytes, int from, int to) {
        var seen = new BitSet(256);
        for (int at = from; at < to; at += 17) {
            seen.set(Byte.toUnsignedInt(bytes[at]));
        }
        return seen.cardinality() > 240;
    }

    private static final class Member extends GZIPOutputStream {
        Member(OutputStream out) throws IOException {
            super(out, 64 << 10);
        }

        void use(int level) throws IOException {
            def.setLevel(level);
            deflate(); // With no input, since zlib gives whatever comes with the change the old level.
        }
    }
}
