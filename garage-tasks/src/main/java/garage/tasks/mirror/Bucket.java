package garage.tasks.mirror;

import static garage.core.ErrorCode.UPSTREAM_ERROR;

import garage.core.GarageException;
import garage.core.Secret;
import garage.core.files.StagedFile;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.util.function.LongConsumer;

/** One bucket's objects by key, for callers other than the mirror. Nothing is held in memory. Thread-safe. */
public final class Bucket implements AutoCloseable {
    private final Connection connection;
    private final BucketFolder objects;

    public Bucket(URI endpoint, String name, String region, String accessKeyId, String secretAccessKey) {
        connection = new Connection(new StorageSettings(
                true, endpoint.toString(), name, "", region, accessKeyId, Secret.of(secretAccessKey)));
        objects = new BucketFolder(connection, Permits.ofServer(), "");
    }

    public void put(String key, FileChannel file, long size, String type) {
        at(key, () -> objects.put(key, file, size, type));
    }

    /** @param admit is told the size first, and may refuse it */
    public void get(String key, LongConsumer admit, StagedFile into) {
        at(key, () -> {
            var object = objects.find(key);
            admit.accept(object.size());
            objects.get(object, into);
        });
    }

    @Override
    public void close() {
        connection.close();
    }

    private static void at(String key, Runnable transfer) {
        if (!ObjectKeys.isPlain(key)) {
            throw GarageException.invalid("An object's key must have no empty, . or .. part");
        }
        try {
            transfer.run();
        } catch (MirrorException e) {
            throw new GarageException(UPSTREAM_ERROR, e.getMessage());
        }
    }
}
