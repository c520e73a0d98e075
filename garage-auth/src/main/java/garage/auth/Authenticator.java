package garage.auth;

import static garage.core.ErrorCode.UNAUTHORIZED;

import garage.core.GarageException;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Turns a request's credential into a principal. */
public final class Authenticator {
    public enum Mode {
        ON,
        OFF,
        /** Off for the server's own user, and only until a key exists: behind a reverse proxy every caller looks local. */
        ONCE_A_KEY_EXISTS
    }

    private final Mode mode;
    private final Keys keys;
    private final @Nullable AdminLogin login;

    public Authenticator(Mode mode, Keys keys, @Nullable AdminLogin login) {
        this.mode = mode;
        this.keys = keys;
        this.login = login;
    }

    public boolean isOn() {
        return mode == Mode.ON || (mode == Mode.ONCE_A_KEY_EXISTS && keys.anyExists());
    }

    /** @param isServerUser whether the caller runs as the server's user. It is asked only if that decides */
    public boolean isOnFor(BooleanSupplier isServerUser) {
        return isOn() || (mode == Mode.ONCE_A_KEY_EXISTS && !isServerUser.getAsBoolean());
    }

    public Optional<AdminLogin> login() {
        return Optional.ofNullable(login);
    }

    /** With auth off a good credential still names its holder and namespace, and every caller is an admin. */
    public Principal authenticate(@Nullable String credential, BooleanSupplier isServerUser) {
        var holder = credential == null
                ? Optional.<Principal>empty()
                : credential.startsWith(Keys.PREFIX)
                        ? keys.verify(credential)
                        : login().flatMap(admin -> admin.verify(credential));
        if (!isOnFor(isServerUser)) {
            return holder.map(known ->
                            new Principal(known.name(), known.keyId(), List.of(Scope.ADMIN), known.namespace(), true))
                    .orElse(Principal.ANYONE);
        }
        return holder.orElseThrow(() -> new GarageException(
                UNAUTHORIZED,
                credential == null
                        ? "Send a key as `Authorization: Bearer <key>`"
                                + (isOn() ? "" : ". Only the server's own user needs none; `garage keys add` makes one")
                        : "The key is unknown, revoked or expired"));
    }
}
