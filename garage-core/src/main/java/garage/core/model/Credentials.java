package garage.core.model;

import garage.core.GarageException;
import garage.core.Secret;
import org.jspecify.annotations.Nullable;

/** A session's own provider key. It lives in memory only. */
public record Credentials(
        String provider, Secret apiKey, @Nullable String model) {
    public Credentials {
        ModelChoice.requireName(model);
        apiKey = Secret.of(apiKey.reveal().strip());
        if (!isSendable(apiKey.reveal())) {
            throw GarageException.invalid("`apiKey` must be 1 to 4096 printable ASCII characters with no spaces");
        }
    }

    static boolean isSendable(String key) {
        return key.matches("[!-~]{1,4096}");
    }

    /** Shows nothing of a key so short that four characters would give most of it away. */
    public String last4() {
        String key = apiKey.reveal();
        return key.length() < 8 ? "****" : key.substring(key.length() - 4);
    }
}
