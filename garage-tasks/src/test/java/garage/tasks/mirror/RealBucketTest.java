package garage.tasks.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import garage.core.Secret;
import garage.core.files.Folder;
import java.io.IOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.model.EncodingType;
import software.amazon.awssdk.services.s3.model.S3Object;

class RealBucketTest {
    private static S3Server server;
    private static Connection direct;

    @TempDir
    Path folder;

    private final String prefix = UUID.randomUUID().toString();
    private Bench bench;

    @BeforeAll
    static void startServer(@TempDir Path folder) throws IOException {
        server = S3Server.start(folder);
        direct = new Connection(
                new StorageSettings(true, server.url(), "files", "", "", S3Server.KEY, Secret.of(S3Server.SECRET)));
        direct.call(s3 -> s3.createBucket(create -> create.bucket("files")));
    }

    @AfterAll
    static void stopServer() throws Exception {
        if (server != null) {
            server.stop().close();
            direct.close();
        }
    }

    @BeforeEach
    void open() {
        bench = new Bench(folder);
        bench.enable(server.url(), prefix);
    }

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void filesOfAnyNameGoThereAndBack() {
        var names = List.of("a b.txt", "100%.txt", "a%20b", "c++/x+y", "größe/日本語 😀", "q?a=1&b#c", "<&>'\"", "a\nb");
        names.forEach(name -> bench.write("s", name, name));
        bench.write("s", "empty", "");
        bench.push("s");
        assertThat(objects()).containsAll(names).hasSize(names.size() + 1);

        bench.paths("s").forEach(bench.uploads("s")::delete);
        assertThat(Json.text(bench.acme.beforeListing("s", false)))
                .isEqualTo("{\"enabled\":true,\"last_sync_at\":\"2030-01-31T12:00:00Z\",\"error\":null}");
        assertThat(names).allSatisfy(name -> assertThat(bench.read("s", name)).isEqualTo(name));
        assertThat(bench.read("s", "empty")).isEmpty();
    }

    @Test
    void anObjectGoesThereAndBackByItsKey() throws IOException {
        var files = new Folder(folder.toRealPath());
        try (var bucket = new Bucket(URI.create(server.url()), "files", "us-east-1", S3Server.KEY, S3Server.SECRET);
                var sent = FileChannel.open(Files.writeString(folder.resolve("sent"), "a,b"));
                var back = files.stage(".")) {
            bucket.put(prefix + "/a b.csv", sent, 3, "text/csv");
            bucket.get(prefix + "/a b.csv", size -> assertThat(size).isEqualTo(3), back);
            back.commit("back", null);
            assertThatThrownBy(() -> bucket.get(prefix + "/none", _ -> {}, back))
                    .hasMessageContaining("404");
        }
        assertThat(folder.resolve("back")).hasContent("a,b");
        assertThat(direct.call(s3 -> s3.headObject(head -> head.bucket("files").key(prefix + "/a b.csv")))
                        .contentType())
                .isEqualTo("text/csv");
    }

    @Test
    void aLargeFileTravelsInParts() {
        var bytes = new byte[2 * BucketFolder.PART_BYTES + 17];
        new Random(1).nextBytes(bytes);
        bench.folder("s").write("large", bytes, null);
        bench.push("s");
        assertThat(direct.call(s3 -> s3.headObject(head -> head.bucket("files").key(key("large"))))
                        .eTag())
                .endsWith("-3\"");

        bench.uploads("s").delete("large");
        assertThat(bench.acme.beforeListing("s", true).error()).isNull();
        assertThat(bench.folder("s").root().resolve("large")).hasBinaryContent(bytes);
    }

    @Test
    void onlyWhatChangedIsPushedEvenAfterARestart() {
        bench.write("s", "same", "local");
        bench.write("s", "edited", "old");
        bench.push("s");
        put("same", "untouched");
        bench.restart(Bench.BRISK);

        bench.write("s", "edited", "newer");
        bench.push("s");
        assertThat(get("same")).isEqualTo("untouched");
        assertThat(get("edited")).isEqualTo("newer");
    }

    @Test
    void aNewDestinationGetsEverything() {
        bench.update(Map.of("prefix", "earlier"));
        bench.write("s", "a", "text");
        bench.push("s");

        bench.update(Map.of("prefix", "/" + prefix + "/"));
        bench.settle();
        assertThat(objects()).containsExactly("a");
    }

    @Test
    void aClientsDeleteTakesTheObjectsAndAnAgentsDoesNot() {
        List.of("a", "ab", "docs/x", "docs/deep/y", "docs2/z", "removed")
                .forEach(path -> bench.write("s", path, "text"));
        bench.push("s");
        put("docs/only-there", "text");

        bench.uploads("s").delete("removed");
        bench.delete("s", "a");
        bench.delete("s", "./docs/");
        bench.settle();
        assertThat(objects()).containsExactlyInAnyOrder("ab", "docs2/z", "removed");
    }

    @Test
    void whatIsOwedSurvivesARestart() {
        bench.write("s", "gone", "text");
        bench.write("s", "again", "first");
        bench.push("s");
        bench.restart(new Pace(Bench.LONG, Bench.LONG, Bench.LONG));
        bench.delete("s", "gone");
        bench.delete("s", "again");
        bench.write("s", "again", "second");
        bench.acme.changed("s");
        assertThat(bench.owes()).isTrue();

        bench.restart(Bench.BRISK);
        bench.settle();
        assertThat(objects()).containsExactly("again");
        assertThat(get("again")).isEqualTo("second");
    }

    @Test
    void aDeleteWhileDisabledIsMadeUpFor() {
        bench.write("s", "a", "text");
        bench.push("s");
        bench.update(Map.of("enabled", false));
        bench.delete("s", "a");

        bench.update(Map.of("enabled", true));
        bench.acme.beforeListing("s", true);
        bench.settle();
        assertThat(bench.paths("s")).isEmpty();
        assertThat(objects()).isEmpty();
    }

    @Test
    void onlyTheFirstListingPullsUnaskedAndNoneOverwrites() {
        put("mine", "remote");
        put("first", "remote");
        bench.write("s", "mine", "local");
        bench.acme.beforeListing("s", false);
        assertThat(bench.paths("s")).containsExactly("first", "mine");

        put("later", "remote");
        bench.restart(Bench.BRISK);
        bench.acme.beforeListing("s", false);
        assertThat(bench.paths("s")).doesNotContain("later");
        bench.acme.beforeListing("s", true);
        assertThat(bench.read("s", "later")).isEqualTo("remote");
        assertThat(bench.read("s", "mine")).isEqualTo("local");
    }

    @Test
    void aListingIsFollowedToItsLastPage() {
        IntStream.range(0, 1001).parallel().forEach(number -> put("many/a +%" + number, ""));
        put("z", "text");
        bench.write("s", "many", "in the way of all but the last");

        assertThat(bench.acme.beforeListing("s", true).error()).isNull();
        assertThat(bench.paths("s")).containsExactly("many", "z");
    }

    @Test
    void linksLeadNowhereInEitherDirection() throws IOException {
        var outside = Files.createDirectory(folder.resolve("outside"));
        var uploads = bench.folder("s").root();
        Files.createSymbolicLink(uploads.resolve("file"), Files.writeString(outside.resolve("private"), "text"));
        Files.createSymbolicLink(uploads.resolve("folder"), outside);
        bench.push("s");
        assertThat(objects()).isEmpty();

        put("file", "remote");
        put("folder/new", "remote");
        assertThat(bench.acme.beforeListing("s", true).error()).isNull();
        assertThat(outside.resolve("private")).hasContent("text");
        assertThat(outside.resolve("new")).doesNotExist();
    }

    @Test
    void aSessionsLastChangesArePushedBeforeItGoes() {
        bench.restart(new Pace(Bench.LONG, Bench.LONG, Bench.LONG));
        bench.write("s", "a", "text");
        bench.acme.changed("s");

        bench.acme.forget("s");
        assertThat(objects()).containsExactly("a");
        assertThat(new MirrorStore(bench.database("acme")).state("s")).isEmpty();
    }

    @Test
    void aWrongSecretIsReportedUntilItIsPutRight() {
        bench.update(Map.of("secret_access_key", "not-the-secret"));
        bench.write("s", "a", "text");
        bench.acme.changed("s");
        assertThat(bench.awaitError("s")).endsWith("The bucket answered 403 SignatureDoesNotMatch");

        bench.update(Map.of("secret_access_key", S3Server.SECRET));
        Bench.until(() -> !bench.owes() && bench.acme.beforeListing("s", false).error() == null);
        assertThat(get("a")).isEqualTo("text");
    }

    private String key(String path) {
        return prefix + "/acme/s/" + path;
    }

    private void put(String path, String text) {
        direct.call(s3 -> s3.putObject(put -> put.bucket("files").key(key(path)), RequestBody.fromString(text)));
    }

    private String get(String path) {
        return direct.call(s3 -> s3.getObjectAsBytes(get -> get.bucket("files").key(key(path))))
                .asUtf8String();
    }

    private List<String> objects() {
        return direct
                .call(s3 -> s3.listObjectsV2(
                        list -> list.bucket("files").prefix(key("")).encodingType(EncodingType.URL)))
                .contents()
                .stream()
                .map(S3Object::key)
                .map(key -> key.substring(key("").length()))
                .toList();
    }
}
