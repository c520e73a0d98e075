package garage.templates;

import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.KeyedLocks;
import garage.core.Secret;
import garage.core.net.Http;
import garage.core.sandbox.GitTokens;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Asks a companion for git tokens, and keeps each until shortly before it expires. Thread-safe. */
public final class TokenService implements GitTokens {
    private static final Duration MARGIN = Duration.ofMinutes(5);
    /** So that a command that is handed one as it starts can use it until it ends. */
    private static final Duration KEPT_AT_MOST = Duration.ofMinutes(40);
    /** Each command asks, and none is to wait for a service that has just failed to answer. */
    private static final Duration SILENCE_KEPT = Duration.ofSeconds(30);

    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private record Minted(Secret token, Instant until) {}

    private final @Nullable Companion service;
    private final Http http;
    private final Clock clock;
    private final Map<String, Minted> minted = new ConcurrentHashMap<>();
    private final KeyedLocks locks = new KeyedLocks();
    private volatile Instant silentUntil = Instant.MIN;

    public TokenService(@Nullable Companion service, Http http, Clock clock) {
        this.service = service;
        this.http = http;
        this.clock = clock;
    }

    @Override
    public String tokenFor(String cloneUrl) {
        if (service == null) {
            throw failure("the server has no gitTokenUrl");
        }
        var segments =
                List.of(cloneUrl.replaceFirst("\\.git/*+$|(?<!/)/++$", "").split("/", -1));
        String repo = String.join("/", segments.subList(segments.size() - 2, segments.size()));
        String address = service.url().replace("{repo}", URLEncoder.encode(repo, UTF_8));
        return locks.holding(address, () -> {
            minted.values().removeIf(old -> !old.until().isAfter(clock.instant()));
            var known = minted.get(address);
            var current = known != null ? known : mint(service, address);
            minted.put(address, current);
            return current.token().reveal();
        });
    }

    private Minted mint(Companion from, String address) {
        if (clock.instant().isBefore(silentUntil)) {
            throw failure("the token service does not answer");
        }
        Http.Fetched reply;
        try {
            reply = from.get(http, address, Map.of(), 64 * 1024, PATIENCE);
        } catch (IOException e) {
            silentUntil = e instanceof SocketTimeoutException ? clock.instant().plus(SILENCE_KEPT) : silentUntil;
            throw failure("the token service cannot be reached");
        }
        String text = new String(reply.body(), UTF_8).strip();
        var json = text.startsWith("{")
                ? JsonInput.object(reply.body())
                : Json.object().put("token", text);
        String token = json.path("token").asString(json.path("access_token").asString(""));
        if (!reply.succeeded() || !token.matches("[!-~]+")) {
            String code = json.path("error").asString("");
            throw failure("the token service answered " + reply.status()
                    + (code.matches("[a-z_]{1,40}") ? " " + code : reply.succeeded() ? " without a token" : ""));
        }
        var latest = clock.instant().plus(KEPT_AT_MOST);
        return new Minted(
                Secret.of(token),
                expiry(json.path("expires_at").asString(""))
                        .map(end -> end.minus(MARGIN))
                        .filter(latest::isAfter)
                        .orElse(latest));
    }

    /** ISO 8601, or epoch seconds or milliseconds. */
    private static Optional<Instant> expiry(String text) {
        try {
            if (text.matches("[\\d.E]+")) {
                double number = Double.parseDouble(text);
                return Optional.of(Instant.ofEpochMilli((long) (number < 1e10 ? number * 1000 : number)));
            }
            return Optional.of(OffsetDateTime.parse(text).toInstant());
        } catch (DateTimeParseException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    private static GarageException failure(String why) {
        return new GarageException(WORKSPACE_ERROR, "There is no git token: " + why);
    }
}
