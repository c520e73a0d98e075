package garage.tasks.mirror;

import static java.util.Objects.requireNonNullElse;

import garage.core.files.StagedFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.EncodingType;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;

/** One session's objects, by their paths. Nothing is held in memory, and no request moves more than one part. */
final class BucketFolder {
    static final int PART_BYTES = 16 << 20;

    private static final long MAX_BYTES = 10_000L * PART_BYTES; // S3 takes no more parts than that.
    private static final Logger log = LoggerFactory.getLogger(BucketFolder.class);

    record Stored(String path, long size, @Nullable String etag) {}

    private final Connection connection;
    private final Permits permits;
    private final String bucket;
    private final String root;

    BucketFolder(Connection connection, Permits permits, String namespace, String session) {
        this(connection, permits, namespace + "/" + session + "/");
    }

    /** @param folder empty, or with a slash at the end */
    BucketFolder(Connection connection, Permits permits, String folder) {
        this.connection = connection;
        this.permits = permits;
        bucket = connection.settings().bucket();
        root = connection.settings().root() + folder;
    }

    Stored find(String path) {
        checkLimits(root + path, 0);
        var object = call(s3 -> s3.headObject(head -> head.bucket(bucket).key(root + path)));
        return new Stored(path, requireNonNullElse(object.contentLength(), 0L), object.eTag());
    }

    /** Hands over, a page at a time, the objects whose paths start so. Keys that are not plain paths are left out. */
    void list(String start, Consumer<List<Stored>> reader) {
        String prefix = root + start;
        var request = ListObjectsV2Request.builder()
                .bucket(bucket)
                .prefix(prefix)
                .encodingType(EncodingType.URL); // XML cannot carry every character. The SDK decodes.
        String token = null;
        while (ObjectKeys.fits(prefix)) {
            var asked = request.continuationToken(token).build();
            var page = call(s3 -> s3.listObjectsV2(asked));
            reader.accept(page.contents().stream()
                    .filter(object -> object.key() != null && object.key().startsWith(prefix))
                    .map(object -> new Stored(
                            object.key().substring(root.length()),
                            requireNonNullElse(object.size(), 0L),
                            object.eTag()))
                    .filter(object -> ObjectKeys.isPlain(object.path()))
                    .toList());
            if (!Boolean.TRUE.equals(page.isTruncated())) {
                return;
            }
            token = page.nextContinuationToken();
            if (token == null || token.equals(asked.continuationToken())) {
                throw MirrorException.refusal("The bucket's listing does not lead to its next page");
            }
        }
    }

    void put(String path, FileChannel file, long size) {
        put(path, file, size, "application/octet-stream");
    }

    void put(String path, FileChannel file, long size, String type) {
        String key = root + path;
        checkLimits(key, size);
        if (size <= PART_BYTES) {
            call(s3 -> s3.putObject(put -> put.bucket(bucket).key(key).contentType(type), body(file, 0, size)));
        } else {
            putInParts(key, file, size, type);
        }
    }

    void get(Stored object, StagedFile into) {
        String key = root + object.path();
        checkLimits(key, object.size());
        for (long start = 0; start < object.size(); start += PART_BYTES) {
            long length = Math.min(PART_BYTES, object.size() - start);
            var request = GetObjectRequest.builder().bucket(bucket).key(key);
            if (length < object.size()) {
                request.range("bytes=" + start + "-" + (start + length - 1)).ifMatch(object.etag());
            }
            if (call(s3 -> copy(s3.getObject(request.build()), into, length)) != length) {
                throw MirrorException.refusal("The object is not of the size that the bucket listed");
            }
        }
    }

    void delete(String path) {
        if (ObjectKeys.fits(root + path)) {
            call(s3 -> s3.deleteObject(delete -> delete.bucket(bucket).key(root + path)));
        }
    }

    private void putInParts(String key, FileChannel file, long size, String type) {
        String upload = call(s3 -> s3.createMultipartUpload(
                        create -> create.bucket(bucket).key(key).contentType(type)))
                .uploadId();
        try {
            var parts = new ArrayList<CompletedPart>();
            for (long start = 0; start < size; start += PART_BYTES) {
                int number = parts.size() + 1;
                var body = body(file, start, Math.min(PART_BYTES, size - start));
                var sent = call(s3 -> s3.uploadPart(
                        part -> part.bucket(bucket).key(key).uploadId(upload).partNumber(number), body));
                parts.add(CompletedPart.builder()
                        .partNumber(number)
                        .eTag(sent.eTag())
                        .build());
            }
            call(s3 -> s3.completeMultipartUpload(complete ->
                    complete.bucket(bucket).key(key).uploadId(upload).multipartUpload(all -> all.parts(parts))));
        } catch (RuntimeException e) {
            abort(key, upload);
            throw e;
        }
    }

    /** A store keeps, and charges for, the parts of an upload until it is aborted: so this outlasts an interrupt. */
    private void abort(String key, String upload) {
        boolean interrupted = Thread.interrupted();
        try {
            connection.call(s3 -> s3.abortMultipartUpload(abort -> abort.bucket(bucket)
                    .key(key)
                    .uploadId(upload)
                    .overrideConfiguration(limits -> limits.apiCallTimeout(Duration.ofSeconds(2)))));
        } catch (MirrorException e) {
            log.warn("The parts of an unfinished upload are left under {}: {}", root, e.getMessage());
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns the number of bytes read, stopping once that is more than expected. */
    private long copy(InputStream body, StagedFile into, long expected) {
        try (body) {
            var buffer = new byte[64 * 1024];
            long copied = 0;
            int count;
            while (copied <= expected && (count = body.read(buffer)) >= 0) {
                into.write(ByteBuffer.wrap(buffer, 0, count));
                copied += count;
            }
            return copied;
        } catch (IOException e) {
            throw connection.failure(e);
        }
    }

    private <T> T call(Function<S3Client, T> request) {
        return permits.holding(() -> connection.call(request));
    }

    private static RequestBody body(FileChannel file, long start, long length) {
        return RequestBody.fromContentProvider(
                () -> new Slice(file, start, length), length, "application/octet-stream");
    }

    private static void checkLimits(String key, long size) {
        if (!ObjectKeys.fits(key)) {
            throw MirrorException.refusal("An object's key may have at most " + ObjectKeys.MAX_BYTES + " bytes");
        }
        if (size > MAX_BYTES) {
            throw MirrorException.refusal("A mirrored file may have at most " + (MAX_BYTES >> 30) + " GiB");
        }
    }
}
