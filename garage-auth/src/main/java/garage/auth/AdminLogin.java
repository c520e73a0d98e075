package garage.auth;

import static garage.core.ErrorCode.UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Secret;
import garage.core.store.MasterKey;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Trades the operator's password for a token that acts as an admin key: an HS256 JWT. Thread-safe. */
public final class AdminLogin {
    private static final Duration LIFETIME = Duration.ofHours(12);
    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();
    private static final String HEADER = BASE64.encodeToString("{\"alg\":\"HS256\",\"typ\":\"JWT\"}".getBytes(UTF_8));

    /** @param jwtSecret null to derive one */
    public record Account(
            String user, Secret password, @Nullable Secret jwtSecret) {}

    public record Token(String token, Instant expiresAt, String user) {}

    record Claims(String sub, String role, long iat, long exp) {}

    private final Account account;
    private final byte[] signingKey;
    private final Clock clock;
    private final LoginThrottle throttle = new LoginThrottle();

    public AdminLogin(Account account, MasterKey masterKey, Clock clock) {
        this.account = account;
        this.clock = clock;
        // From the master key, so that a token is no help in guessing the password; and from the password, so that
        // changing it ends every token.
        signingKey = account.jwtSecret() != null
                ? account.jwtSecret().reveal().getBytes(UTF_8)
                : masterKey.derive(
                        "login\0" + account.user() + "\0" + account.password().reveal());
    }

    public Token login(String user, String password, String address) {
        var now = clock.instant().truncatedTo(ChronoUnit.SECONDS);
        if (!throttle.attempt(
                address,
                now,
                () -> Ids.isSameSecret(
                        sign(user) + sign(password),
                        sign(account.user()) + sign(account.password().reveal())))) {
            throw new GarageException(UNAUTHORIZED, "Wrong username or password");
        }
        var expiry = now.plus(LIFETIME);
        String signed = HEADER + "."
                + BASE64.encodeToString(
                        Json.bytes(new Claims(user, "admin", now.getEpochSecond(), expiry.getEpochSecond())));
        return new Token(signed + "." + sign(signed), expiry, user);
    }

    /** The token's own header is never asked which algorithm to use. */
    Optional<Principal> verify(String token) {
        String[] parts = token.split("\\.", -1);
        if (parts.length != 3 || !Ids.isSameSecret(parts[2], sign(parts[0] + "." + parts[1]))) {
            return Optional.empty();
        }
        try {
            return Optional.of(JsonInput.read(Base64.getUrlDecoder().decode(parts[1]), Claims.class))
                    .filter(claims -> claims.role().equals("admin")
                            && claims.exp() > clock.instant().getEpochSecond())
                    .map(claims -> new Principal(claims.sub(), null, List.of(Scope.ADMIN), null, true));
        } catch (GarageException | IllegalArgumentException e) {
            return Optional.empty(); // Signed by something else that shares the operator's secret.
        }
    }

    private String sign(String text) {
        return BASE64.encodeToString(Ids.hmacSha256(signingKey, text));
    }
}
