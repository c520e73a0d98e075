package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Random names and digests. */
public final class Ids {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Ids() {}

    /** The prefix and 80 random bits, safe in a URL and as a file name. */
    public static String fresh(String prefix) {
        return prefix + HexFormat.of().formatHex(randomBytes(10));
    }

    public static byte[] randomBytes(int count) {
        var bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    public static byte[] hmacSha256(byte[] key, String text) {
        try {
            var mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            return mac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    /** In a time that tells nothing of either, not even its length. */
    public static boolean isSameSecret(String one, String other) {
        return MessageDigest.isEqual(sha256(one).getBytes(UTF_8), sha256(other).getBytes(UTF_8));
    }

    public static String sha256(String text) {
        return digest("SHA-256", text);
    }

    public static String digest(String algorithm, String text) {
        return HexFormat.of().formatHex(digester(algorithm).digest(text.getBytes(UTF_8)));
    }

    public static MessageDigest digester(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }
}
