package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Secret;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Encrypts the secrets that are stored, with AES-256-GCM under the master key. A value that was sealed under another
 * key opens with {@link SecretParts#LOST} in place of each secret. Thread-safe.
 */
public final class Cipher {
    private static final Logger log = LoggerFactory.getLogger(Cipher.class);
    private static final int NONCE_BYTES = 12;

    /** @param fields where in the value of this name; none if it is lost as a whole */
    public record Loss(String name, List<String> fields) {}

    private final DataDirectory data;
    private final AtomicBoolean warned = new AtomicBoolean();
    private @Nullable SecretKeySpec key;

    public Cipher(DataDirectory data) {
        this.data = data;
    }

    /** For a value that is secret as a whole. */
    public String seal(Object value) {
        return seal(value, SecretParts.ALL);
    }

    /** The nonce, the ciphertext and whatever is not secret, with dots between them. */
    public String seal(Object value, SecretParts secrets) {
        return seal(value, value, secrets);
    }

    /** @param fallback is read in place of {@code value}, without its {@code secrets}, if the master key is lost */
    public String seal(Object value, Object fallback, SecretParts secrets) {
        byte[] nonce = Ids.randomBytes(NONCE_BYTES);
        try {
            var base64 = Base64.getEncoder();
            return base64.encodeToString(nonce) + "."
                    + base64.encodeToString(
                            apply(javax.crypto.Cipher.ENCRYPT_MODE, nonce, Json.bytes(Secret.revealJson(value))))
                    + secrets.rest(fallback).map(rest -> "." + Json.text(rest)).orElse("");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Refuses a value of which nothing remains. */
    public <T> T open(String stored, Class<T> type) {
        return tryOpen(stored, type)
                .orElseThrow(() -> new GarageException(
                        UNAVAILABLE,
                        "A stored secret cannot be read: master.key is not the one that it was stored under"));
    }

    /** Empty if nothing remains of it. */
    public <T> Optional<T> tryOpen(String stored, Class<T> type) {
        var clear = decrypted(stored);
        if (clear.isEmpty() && !warned.getAndSet(true)) {
            log.warn("Some values were stored under another master.key. `garage secrets` lists what must be set again");
        }
        return clear.or(() -> rest(stored)).map(json -> Json.read(json, type));
    }

    public boolean canDecrypt(String stored) {
        return decrypted(stored).isPresent();
    }

    /** Whether {@code stored} keeps its non-secret parts in plaintext. */
    public static boolean hasPlaintextPart(String stored) {
        return rest(stored).isPresent();
    }

    /** What is lost of the values that a query gives, as rows of a name and a sealed value. */
    public List<Loss> losses(Database database, String query) {
        var losses = new ArrayList<Loss>();
        for (var row : database.read(sql -> sql.list(query, row -> Map.entry(row.getString(1), row.getString(2))))) {
            var fields = decrypted(row.getValue())
                    .or(() -> rest(row.getValue()))
                    .map(json -> SecretParts.lostIn(Json.MAPPER.readTree(json)));
            if (fields.isEmpty() || !fields.get().isEmpty()) {
                losses.add(new Loss(row.getKey(), fields.orElse(List.of())));
            }
        }
        return losses;
    }

    /** A digest of text that may hold secrets, which is no help in guessing them. */
    public String digest(String text) {
        return HexFormat.of().formatHex(Ids.hmacSha256(key().getEncoded(), text));
    }

    private Optional<String> decrypted(String stored) {
        if (!hasKey()) {
            return Optional.empty(); // To read must not make a key, in whose place the real one may yet be put.
        }
        String[] parts = stored.split("\\.", 3);
        try {
            var base64 = Base64.getDecoder();
            return Optional.of(new String(
                    apply(javax.crypto.Cipher.DECRYPT_MODE, base64.decode(parts[0]), base64.decode(parts[1])), UTF_8));
        } catch (GeneralSecurityException e) {
            return Optional.empty();
        }
    }

    private static Optional<String> rest(String stored) {
        return Stream.of(stored.split("\\.", 3)).skip(2).findFirst();
    }

    private byte[] apply(int mode, byte[] nonce, byte[] input) throws GeneralSecurityException {
        var cipher = javax.crypto.Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key(), new GCMParameterSpec(128, nonce));
        return cipher.doFinal(input);
    }

    private synchronized boolean hasKey() {
        return key != null || Files.exists(data.root().resolve(MasterKey.FILE));
    }

    private synchronized SecretKeySpec key() {
        if (key == null) {
            key = new SecretKeySpec(MasterKey.of(data).derive("stored secrets"), "AES");
        }
        return key;
    }
}
