package garage.tasks.delegation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.templates.provision.Checkout;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;

/** Repositories that tenants have uploaded. The server reads only their header; git unpacks them in a sandbox. */
public final class Bundles {
    private static final Pattern HEADER =
            Pattern.compile("# v[23] git bundle\n(?:@object-format=sha1\n)?([0-9a-f]{40}) [^\n]*\n\nPACK");

    private final Folder folder;

    public Bundles(Path folder) {
        this.folder = new Folder(folder);
    }

    /** @param requireRoom is given the size so far, to refuse it */
    public String store(InputStream body, LongConsumer requireRoom) throws IOException {
        byte[] chunk = body.readNBytes(256 * 1024);
        commit(chunk);
        folder.create();
        try (var file = folder.stage(".")) {
            for (long total = 0; chunk.length > 0; chunk = body.readNBytes(256 * 1024)) {
                total += chunk.length;
                requireRoom.accept(total);
                file.write(ByteBuffer.wrap(chunk));
            }
            String id = Ids.fresh("bundle_");
            Threads.offload(() -> {
                file.sync();
                return file.commit(id, null);
            });
            return id;
        }
    }

    Checkout.Bundle get(String id) {
        if (!id.matches("bundle_\\w+") || folder.stat(id).isEmpty()) {
            throw GarageException.invalid("There is no such `bundle`; upload one with POST /bundles");
        }
        return new Checkout.Bundle(folder.root().resolve(id), commit(folder.read(id, 8192)));
    }

    /** Removes those that no task names, but for any so new that its task may be yet to come. */
    void keepOnly(Set<String> used, Instant since) {
        if (folder.stat(".").isPresent()) {
            folder.walk(".", (name, stat) -> {
                if (!used.contains(name) && stat.modified().isBefore(since)) {
                    folder.delete(name);
                }
            });
        }
    }

    private static String commit(byte[] start) {
        var header = HEADER.matcher(new String(start, 0, Math.min(start.length, 8192), ISO_8859_1));
        if (!header.lookingAt()) {
            throw GarageException.invalid(
                    "The body must be a git bundle with one ref and its whole history, as `git bundle create - HEAD` makes");
        }
        return header.group(1);
    }
}
