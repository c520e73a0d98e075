package garage.tasks.webhook;

import garage.core.Ids;
import java.util.Base64;

/** The secrets and signatures of Standard Webhooks, which Garage both sends and takes. */
public final class StandardWebhooks {
    private static final String PREFIX = "whsec_";

    private StandardWebhooks() {}

    public static String newSecret() {
        return PREFIX + Base64.getEncoder().encodeToString(Ids.randomBytes(32));
    }

    /** @throws IllegalArgumentException unless it is base64, with or without its prefix */
    public static byte[] key(String secret) {
        return Base64.getDecoder().decode(secret.replaceFirst("^" + PREFIX, ""));
    }

    public static String signature(byte[] key, String id, String timestamp, String body) {
        return "v1," + Base64.getEncoder().encodeToString(Ids.hmacSha256(key, id + "." + timestamp + "." + body));
    }
}
