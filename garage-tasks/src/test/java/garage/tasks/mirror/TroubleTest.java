package garage.tasks.mirror;

import static garage.tasks.mirror.Bench.LONG;
import static garage.tasks.mirror.Bench.SHORT;
import static garage.tasks.mirror.Bench.until;
import static garage.tasks.mirror.MockBucket.bare;
import static garage.tasks.mirror.MockBucket.error;
import static garage.tasks.mirror.MockBucket.listing;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import garage.tasks.mirror.MockBucket.Reply;
import garage.tasks.mirror.MockBucket.Request;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a real store will not do on request. */
class TroubleTest {
    private static final Reply TEXT = new Reply(200, "text");

    @TempDir
    Path folder;

    private final MockBucket bucket = new MockBucket();
    private Bench bench;

    @BeforeEach
    void open() {
        bench = new Bench(folder);
        bench.enable(bucket.url(), "");
    }

    @AfterEach
    void close() {
        bench.close();
        bucket.close();
    }

    @Test
    void theBarestStoreWillDo() {
        bench.write("s", "report.txt", "mirrored");
        bench.push("s");
        assertThat(bench.acme.beforeListing("s", false)).isEqualTo(new Remote(true, Bench.NOW, null));
        bench.delete("s", "report.txt");
        bench.settle();

        assertThat(bucket.requests)
                .filteredOn(request -> !request.isListing())
                .extracting(Request::method, Request::path, Request::body)
                .containsExactly(
                        tuple("PUT", "/files/acme/s/report.txt", "mirrored"),
                        tuple("DELETE", "/files/acme/s/report.txt", ""));
    }

    @Test
    void theHostsAwsSettingsAreNotConsulted() throws IOException {
        String broken =
                Files.writeString(folder.resolve("profile"), "not a profile").toString();
        try (var elsewhere = new MockBucket()) {
            var properties = new HashMap<>(Map.of(
                    "aws.defaultsMode",
                    "auto",
                    "aws.ec2MetadataServiceEndpoint",
                    elsewhere.url(),
                    "aws.endpointUrl",
                    elsewhere.url(),
                    "aws.endpointUrlS3",
                    elsewhere.url(),
                    "aws.configFile",
                    broken,
                    "aws.sharedCredentialsFile",
                    broken));
            Stream.of(
                            "region",
                            "profile",
                            "accessKeyId",
                            "secretAccessKey",
                            "useFipsEndpoint",
                            "useDualstackEndpoint",
                            "retryMode",
                            "maxAttempts",
                            "authSchemePreference",
                            "requestChecksumCalculation",
                            "responseChecksumValidation",
                            "disableRequestCompression",
                            "s3UseArnRegion")
                    .forEach(name -> properties.put("aws." + name, "nonsense"));
            properties.forEach(System::setProperty);
            try {
                assertThat(bench.acme.beforeListing("s", true).error()).isNull();
            } finally {
                properties.keySet().forEach(System::clearProperty);
            }
            assertThat(elsewhere.requests).isEmpty();
        }
        assertThat(bucket.requests.getFirst().authorization()).contains("=test-key/", "/us-east-1/s3/");
    }

    @Test
    void aRefusedFileIsTriedAgainAndHoldsUpNoOther() {
        bucket.answer = request -> request.path().endsWith("/bad") ? error(400, "InvalidName") : bare(request);
        List.of("a", "bad", "z").forEach(path -> bench.write("s", path, path));
        bench.acme.changed("s");
        assertThat(bench.awaitError("s")).isEqualTo("Cannot push bad. The bucket answered 400 InvalidName");
        assertThat(bucket.received("PUT")).extracting(Request::body).containsOnlyOnce("a", "z");

        bucket.answer = MockBucket::bare;
        bench.settle();
        assertThat(bench.acme.beforeListing("s", false).error()).isNull();
    }

    @Test
    void aBusyMomentIsRiddenOut() {
        bucket.answer = request -> bucket.requests.size() == 1 ? error(503, "SlowDown") : bare(request);
        assertThat(bench.acme.beforeListing("s", true).error()).isNull();
    }

    @Test
    void anErrorNamesItsCauseAndNeverTheSecret() {
        bucket.answer = _ -> error(403, S3Server.SECRET);
        assertThat(bench.acme.beforeListing("s", true).error()).isEqualTo("The bucket answered 403 ***");

        bucket.close();
        assertThat(bench.acme.beforeListing("t", true).error())
                .isEqualTo("Cannot reach the bucket: the connection was refused");
    }

    @Test
    void aNameTooLongForAKeyIsReportedAndCanBeDeleted() {
        String path = ("n".repeat(250) + "/").repeat(5) + "file";
        bench.write("s", path, "text");
        bench.acme.changed("s");
        assertThat(bench.awaitError("s")).endsWith("at most 1024 bytes").hasSizeLessThan(200);

        bench.delete("s", path);
        bench.settle();
        assertThat(bucket.requests).allMatch(Request::isListing);
    }

    @Test
    void aSilentBucketHoldsUpNeitherAListingNorADeletion() {
        bench.restart(new Pace(SHORT, SHORT, SHORT));
        bucket.answer = bucket::hang;
        bench.write("s", "a", "text");
        bench.acme.changed("s");
        until(() -> !bucket.requests.isEmpty());

        assertThat(bench.acme.beforeListing("s", true).error()).isEqualTo("Still waiting for the bucket's files");
        bench.acme.forget("s");
        assertThat(bench.owes()).isFalse();
    }

    @Test
    void keysThatAreNoPathsAreSkipped() {
        var keys = Stream.concat(
                        Stream.of("../t/up", "a/../b", "/rooted", "a//b", "./a", "marker/", "", "n".repeat(256), "good")
                                .map(path -> "acme/s/" + path),
                        Stream.of("acme/s/.garage-staged-1", "other/s/file"))
                .toArray(String[]::new);
        bucket.answer = request -> request.isListing() ? listing(keys) : TEXT;

        assertThat(bench.acme.beforeListing("s", true).error()).isNull();
        assertThat(bench.folder("s").root().toFile().list()).containsExactly("good");
        assertThat(bucket.requests).hasSize(2);
    }

    @Test
    void aFileStaysDeletedWhileItsDeleteIsOwed() {
        bucket.answer = request -> request.is("DELETE")
                ? error(403, "AccessDenied")
                : request.isListing() ? listing("acme/s/docs/a", "acme/s/docs2") : TEXT;
        bench.write("s", "docs/a", "text");
        bench.delete("s", "docs");
        bench.restart(Bench.BRISK);

        bench.acme.beforeListing("s", true);
        assertThat(bench.paths("s")).containsExactly("docs2");
        assertThat(bench.owes()).isTrue();
    }

    @Test
    void aFileThatAppearsDuringItsFetchIsKept() {
        bucket.answer = request -> {
            if (request.isListing()) {
                return listing("acme/s/a");
            }
            bench.write("s", "a", "local");
            return TEXT;
        };
        bench.acme.beforeListing("s", true);
        assertThat(bench.read("s", "a")).isEqualTo("local");
    }

    @Test
    void aShortDownloadLeavesNoFile() {
        bucket.answer = request -> request.isListing() ? listing("acme/s/a") : new Reply(200, "te");
        assertThat(bench.acme.beforeListing("s", true).error()).startsWith("Cannot fetch a.");
        assertThat(bench.paths("s")).isEmpty();
    }

    @Test
    void aFileThatShrinksDuringItsPushIsAbortedAndPushedAgain() {
        bench.write("s", "a", "text");
        resize("a", BucketFolder.PART_BYTES + 1);
        bucket.answer = request -> {
            if (request.is("POST")) {
                resize("a", 2);
                return new Reply(
                        200, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>");
            }
            return bare(request);
        };
        bench.push("s");

        assertThat(bucket.received("DELETE")).extracting(Request::query).containsExactly("uploadId=u");
        assertThat(bucket.received("PUT")).extracting(Request::body).containsExactly("te");
    }

    @Test
    void changesDuringAPushAreNotLost() {
        bucket.answer = bucket::hang;
        bench.write("s", "a", "old");
        bench.write("s", "b", "old");
        bench.acme.changed("s");
        until(() -> !bucket.requests.isEmpty());

        bench.uploads("s").delete("a");
        bench.uploads("s").delete("b");
        bench.write("s", "c", "new");
        bench.acme.changed("s");
        bucket.release();
        bench.settle();
        assertThat(bucket.received("PUT")).extracting(Request::body).containsExactly("old", "new");
    }

    @Test
    void aSessionThatIsGoneStillPaysItsDeletes() {
        bench.restart(new Pace(LONG, LONG, LONG));
        bench.acme.deleted("s", "a");
        bench.remove("s");

        bench.restart(Bench.BRISK);
        bench.settle();
        assertThat(bucket.received("DELETE")).hasSize(1);
        assertThat(new MirrorStore(bench.database("acme")).state("s")).isEmpty();
    }

    @Test
    void aStuckNamespaceLeavesRoomForAnother() {
        bucket.answer = request -> request.path().contains("/acme/") ? bucket.hang(request) : bare(request);
        for (int session = 0; session < 20; session++) {
            bench.write("s" + session, "a", "stuck");
            bench.acme.changed("s" + session);
        }
        until(() -> bucket.requests.size() >= 4);

        bench.write("t", "a", "free");
        bench.open("other").changed("t");
        until(() -> !Mirror.hasUnfinished(bench.database("other")));
        assertThat(bucket.requests).hasSize(5);
    }

    private void resize(String path, long size) {
        try (var file =
                new RandomAccessFile(bench.folder("s").root().resolve(path).toFile(), "rw")) {
            file.setLength(size);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
