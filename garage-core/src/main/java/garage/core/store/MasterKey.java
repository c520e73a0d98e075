package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.Folder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.params.HKDFParameters;

/** The server's one secret, kept outside the databases. Every other key is derived from it. */
public final class MasterKey {
    public static final String FILE = "master.key";
    public static final int LENGTH = 32;

    private final byte[] secret;

    private MasterKey(byte[] secret) {
        this.secret = secret;
    }

    public static synchronized MasterKey of(DataDirectory data) {
        var folder = new Folder(data.root());
        Path path = data.root().resolve(FILE);
        if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            try (var file = folder.stage(".")) {
                file.write(ByteBuffer.wrap(Ids.randomBytes(LENGTH)));
                file.sync();
                file.commit(FILE, 0600);
            }
            try {
                folder.sync();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        // It may be a link, as a mounted secret is.
        try (var in = Files.newInputStream(path)) {
            byte[] secret = in.readNBytes(LENGTH + 1);
            if (secret.length != LENGTH) {
                throw new GarageException(UNAVAILABLE, path + " is damaged");
            }
            return new MasterKey(secret);
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, path + " cannot be read");
        }
    }

    public byte[] derive(String purpose) {
        var generator = new HKDFBytesGenerator(new SHA256Digest());
        generator.init(new HKDFParameters(secret, null, purpose.getBytes(UTF_8)));
        var key = new byte[LENGTH];
        generator.generateBytes(key, 0, LENGTH);
        return key;
    }
}
