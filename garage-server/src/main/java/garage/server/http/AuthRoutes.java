package garage.server.http;

import static garage.core.ErrorCode.LOGIN_DISABLED;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.ApiKey;
import garage.auth.Authenticator;
import garage.auth.Keys;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Secret;
import java.io.IOException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Login and keys. */
final class AuthRoutes {
    /** Clients unwrap a top-level {@code data}, and expect one from key routes only. */
    record Data<T>(T data) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record NewKey(
            String name,
            @Nullable List<RequestedScope> scopes,
            @Nullable String namespace,
            @JsonAlias("expiresAt") @Nullable String expiresAt) {}

    /** {@code session} is the one scope besides {@code admin} that Glorp's dashboard offers. */
    enum RequestedScope {
        READ,
        RUN,
        ADMIN,
        SESSION;

        Stream<Scope> toScopes() {
            return this == SESSION ? Stream.of(Scope.RUN, Scope.READ) : Stream.of(Scope.valueOf(name()));
        }
    }

    record MintedKey(@JsonUnwrapped ApiKey details, String key) {}

    record Revoked(boolean revoked) {}

    record Login(String username, Secret password) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record Status(boolean adminLogin, boolean authRequired) {}

    record Me(
            boolean authenticated,
            String user,
            List<Scope> scopes,
            @Nullable String namespace,
            @JsonProperty("is_admin") boolean admin) {}

    record Nobody(boolean authenticated) {}

    private final Authenticator authenticator;
    private final Keys keys;

    AuthRoutes(Authenticator authenticator, Keys keys) {
        this.authenticator = authenticator;
        this.keys = keys;
    }

    List<Route> routes() {
        return List.of(
                Route.open(
                        "GET /auth/status",
                        call -> call.reply(new Status(
                                authenticator.login().isPresent(), authenticator.isOnFor(call::isServerUser)))),
                Route.open("POST /auth/login", this::login),
                Route.of("GET /auth/me", Scope.READ, AuthRoutes::me),
                Route.of("GET /keys", Scope.ADMIN, call -> call.reply(new Data<>(keys.list()))),
                Route.of("POST /keys", Scope.ADMIN, call -> mint(call, keys, null)),
                Route.of("DELETE /keys/{id}", Scope.ADMIN, this::revoke));
    }

    /** @param namespace null to take it from the body */
    static void mint(Call call, Keys keys, @Nullable String namespace) throws IOException {
        var request = call.readResource(NewKey.class, ApiKey.class);
        GarageException.require(
                namespace == null || request.namespace() == null || namespace.equals(request.namespace()),
                "`namespace` must be omitted, or be the namespace in the path");
        var minted = keys.mint(
                request.name(),
                request.scopes() == null
                        ? null
                        : request.scopes().stream()
                                .flatMap(RequestedScope::toScopes)
                                .distinct()
                                .toList(),
                namespace != null ? namespace : request.namespace(),
                expiry(request.expiresAt()));
        call.made(minted.key().id());
        call.reply(201, new Data<>(new MintedKey(minted.key(), minted.secret().reveal())));
    }

    private void revoke(Call call) throws IOException {
        keys.revoke(call.path("id"));
        call.reply(new Data<>(new Revoked(true)));
    }

    private void login(Call call) throws IOException {
        var login = authenticator
                .login()
                .orElseThrow(() -> new GarageException(
                        LOGIN_DISABLED, "Set GARAGE_ADMIN_USER and GARAGE_ADMIN_PASSWORD to enable login"));
        var request = call.body(Login.class);
        call.reply(login.login(
                request.username(), request.password().reveal(), call.context().ip()));
    }

    private static void me(Call call) throws IOException {
        var caller = call.principal();
        call.reply(
                caller.authenticated()
                        ? new Me(true, caller.name(), caller.scopes(), caller.namespace(), caller.has(Scope.ADMIN))
                        : new Nobody(false));
    }

    /** Only a full time: Jackson would read a bare number as seconds, where a client may mean milliseconds. */
    private static @Nullable Instant expiry(@Nullable String text) {
        try {
            return text == null ? null : OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            throw GarageException.invalid("`expires_at` must be a time with a zone, such as 2030-01-31T12:00:00Z");
        }
    }
}
