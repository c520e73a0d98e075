package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest extends CloneFixture {
    private static final int TREE = 2;
    private static final int BLOB = 3;
    private static final int REF_DELTA = 7;

    @ParameterizedTest
    @ValueSource(strings = {".git", ".GIT", "git~1", "..", ".", "a/b", "../escape"})
    void refusesAnUnsafeName(String name) throws Exception {
        app.commitTree(app.tree("40000 sub", app.tree("40000 " + name, app.tree("100644 config", app.blob("x")))));

        failure(remote(via("v2"))).contains("unsafe path");
    }

    @Test
    void neverWritesThroughALink() throws Exception {
        Path outside = emptyFolder();
        String blob = app.blob("x");

        app.commitTree(app.tree("120000 a", app.blob(outside.toString()), "40000 a", app.tree("100644 f", blob)));
        failure(remote(via("v2"))).contains("appears twice");
        app.commitTree(app.tree("120000 a", app.blob(outside + "/f"), "100644 a", blob));
        failure(remote(via("v2"))).contains("appears twice");
        assertThat(outside).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"local", "v2"})
    void boundsThePackAndTheCheckout(String transport) throws Exception {
        var noise = new byte[300_000];
        new Random(1).nextBytes(noise);
        var small = remote(via(transport));

        app.commit("compressible", "0".repeat(300_000));
        assertTooLarge(small);
        Files.write(app.folder().resolve("noise"), noise);
        app.commit("compressible", "");
        app.commit("noise", "now only in the history");
        assertTooLarge(small);
    }

    @Test
    void boundsATreeThatRepeatsItself() throws Exception {
        String tree = app.tree();
        for (int level = 0; level < 20; level++) {
            tree = app.tree("40000 a", tree, "40000 b", tree);
        }
        app.commitTree(tree);

        assertTooLarge(remote(via("v2")));
    }

    @Test
    void streamsALargeFile() throws Exception {
        app.commit("large", "0".repeat(9 << 20));

        assertThat(clone(remote(via("v2"))).folder().resolve("large")).hasSize(9 << 20);
    }

    @Test
    void refusesAPatternThatWouldTakeForEver() throws Exception {
        app.commit(".gitattributes", "*a".repeat(20) + "b text\n");

        failure(remote(via("local"))).contains("stars");
    }

    @Test
    void refusesAPackThatWouldFillTheHeap() throws Exception {
        app.commit("f", "1");
        byte[] base = object(BLOB, 1, "", "78");
        String baseId = app.blob("x");

        servePack(Integer.MAX_VALUE - 10);
        failure(remote(via("v0"))).contains("too large", "memory");
        servePack(1, object(TREE, 1L << 30, "", ""));
        failure(remote(via("v0"))).contains("too large", "memory");
        servePack(2, base, object(REF_DELTA, 8, baseId, "01" + "8080808004" + "9001")); // Says that it makes 1 GiB.
        failure(remote(via("v0"))).contains("too large", "memory");
        servePack(2, base, object(REF_DELTA, 4, baseId, "01" + "01" + "9001")); // Makes its own base.
        failure(remote(via("v0"))).contains("an object twice");
    }

    @Test
    void refusesEndlessMessages() throws Exception {
        app.commit("f", "1");
        byte[] message = ("1005\2" + "!".repeat(4095) + "\n").getBytes(UTF_8);
        server.route("app.git/git-upload-pack", exchange -> {
            var out = startResult(exchange);
            while (true) {
                out.write(message);
            }
        });

        failure(remote(via("v0"))).contains("messages, are too large");
    }

    @ParameterizedTest
    @ValueSource(strings = {"app.git/info/refs", "app.git/git-upload-pack"})
    void stopsWhileTheServerIsSilent(String path) throws Exception {
        app.commit("f", "1");
        var reached = new CountDownLatch(1);
        var released = new CompletableFuture<Boolean>();
        server.route(path, exchange -> {
            if (exchange.getRequestMethod().equals("POST")) {
                startResult(exchange).flush();
            }
            reached.countDown();
            released.join();
        });
        var remote = remote(via("v0"));
        try {
            var clone = new FutureTask<>(() -> Clones.into(emptyFolder(), remote, ROOMY, PATIENT));
            var thread = Thread.startVirtualThread(clone);
            reached.await();
            thread.interrupt();

            assertThatThrownBy(clone::get).hasCauseInstanceOf(InterruptedException.class);
            failure(() -> Clones.into(emptyFolder(), remote, ROOMY, Duration.ofMillis(150)))
                    .contains("timed out after 150 ms");
        } finally {
            released.complete(true);
        }
    }

    private void assertTooLarge(Remote remote) throws IOException {
        Path folder = emptyFolder();
        failure(() -> Clones.into(folder, remote, 200_000, PATIENT)).contains("too large", "200000 bytes");
        try (var files = Files.walk(folder)) {
            assertThat(files.filter(Files::isRegularFile)
                            .mapToLong(file -> file.toFile().length())
                            .sum())
                    .isLessThan(200_000);
        }
    }

    private static OutputStream startResult(HttpExchange exchange) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", "application/x-git-upload-pack-result");
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write("0008NAK\n".getBytes(UTF_8));
        return exchange.getResponseBody();
    }

    private void servePack(int declared, byte[]... objects) throws Exception {
        var pack = new ByteArrayOutputStream();
        pack.writeBytes(ByteBuffer.allocate(12)
                .put("PACK".getBytes(UTF_8))
                .putInt(2)
                .putInt(declared)
                .array());
        Stream.of(objects).forEach(pack::writeBytes);
        pack.writeBytes(MessageDigest.getInstance("SHA-1").digest(pack.toByteArray()));
        server.route("app.git/git-upload-pack", exchange -> {
            var out = startResult(exchange);
            out.write("%04x\1".formatted(pack.size() + 5).getBytes(UTF_8));
            pack.writeTo(out);
            out.write("0000".getBytes(UTF_8));
        });
    }

    private static byte[] object(int type, long size, String baseId, String hex) throws IOException {
        var out = new ByteArrayOutputStream();
        int next = type << 4 | (int) (size & 15);
        for (long rest = size >> 4; rest > 0; rest >>= 7) {
            out.write(next | 128);
            next = (int) (rest & 127);
        }
        out.write(next);
        out.writeBytes(HexFormat.of().parseHex(baseId));
        try (var deflated = new DeflaterOutputStream(out)) {
            deflated.write(HexFormat.of().parseHex(hex));
        }
        return out.toByteArray();
    }
}
