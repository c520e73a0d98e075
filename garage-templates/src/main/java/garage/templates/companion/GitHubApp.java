package garage.templates.companion;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.net.Http;
import java.io.IOException;
import java.io.StringReader;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.spec.RSAPrivateKeySpec;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.RSAPrivateKey;
import org.bouncycastle.util.io.pem.PemReader;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Mints a GitHub App's installation tokens, each limited to one repository and to the configured permissions. */
public final class GitHubApp {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Pattern REPO = Pattern.compile("([\\w-]+)/((?!\\.+$)[\\w.-]+)");
    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

    @JsonNaming(SnakeCaseStrategy.class)
    public record Token(String token, String expiresAt) {}

    record Claims(long iat, long exp, String iss) {}

    record Installation(long id, @Nullable Map<String, String> permissions) {}

    record TokenRequest(List<String> repositories, Map<String, String> permissions) {}

    private final String appId;
    private final PrivateKey key;
    private final TokenPermissions permissions;
    private final String api;
    private final Http http;
    private final Clock clock;

    /** @param pem the app's private key, or that text in base64 */
    public GitHubApp(String appId, String pem, TokenPermissions permissions, URI api, Http http, Clock clock) {
        this.appId = appId;
        this.key = privateKey(pem);
        this.api = api.toString().replaceFirst("(?<!/)/++$", "");
        this.permissions = permissions;
        this.http = http;
        this.clock = clock;
    }

    public Token tokenFor(String repo) {
        var parts = REPO.matcher(repo);
        if (!parts.matches()) {
            throw GarageException.invalid("`repo` must be owner/name");
        }
        var installation = call("GET", "/repos/" + repo + "/installation", List.of(), Installation.class);
        var granted = requireNonNullElse(installation.permissions(), permissions.levels());
        return call(
                "POST",
                "/app/installations/" + installation.id() + "/access_tokens",
                List.of(Json.bytes(new TokenRequest(List.of(parts.group(2)), permissions.limitTo(granted)))),
                Token.class);
    }

    private <T> T call(String method, String path, List<byte[]> body, Class<T> type) {
        var headers = Map.of(
                "Authorization",
                "Bearer " + jwt(),
                "Accept",
                "application/vnd.github+json",
                "X-GitHub-Api-Version",
                "2022-11-28");
        Http.Fetched reply;
        try {
            reply = http.fetch(method, URI.create(api + path), headers, body, 1 << 20, PATIENCE);
        } catch (IOException e) {
            throw new GarageException(
                    e instanceof SocketTimeoutException ? ErrorCode.GITHUB_TIMEOUT : ErrorCode.GITHUB_ERROR,
                    "GitHub cannot be reached: " + e.getMessage());
        }
        if (reply.status() == 404) {
            throw new GarageException(ErrorCode.NOT_INSTALLED, "The app is not installed on this repository");
        }
        try {
            if (reply.succeeded()) {
                return JsonInput.read(reply.body(), type);
            }
        } catch (GarageException e) {
            // Reported below.
        }
        throw new GarageException(
                ErrorCode.GITHUB_ERROR,
                "GitHub answered " + reply.status() + (reply.succeeded() ? " with an unreadable body" : ""));
    }

    /** GitHub allows ten minutes, by its own clock. */
    private String jwt() {
        long now = clock.instant().getEpochSecond();
        String signed = BASE64.encodeToString("{\"alg\":\"RS256\",\"typ\":\"JWT\"}".getBytes(UTF_8)) + "."
                + BASE64.encodeToString(Json.bytes(new Claims(now - 60, now + 480, appId)));
        try {
            var signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(key);
            signature.update(signed.getBytes(UTF_8));
            return signed + "." + BASE64.encodeToString(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** GitHub hands out PKCS #1, which the JDK does not read. In a variable its line breaks are often written as \n. */
    private static PrivateKey privateKey(String text) {
        try {
            String pem = text.contains("-----")
                    ? text
                    : new String(Base64.getMimeDecoder().decode(text), UTF_8);
            var block = new PemReader(new StringReader(pem.replace("\\n", "\n").replace("\ufeff", ""))).readPemObject();
            if (block != null) {
                var rsa = RSAPrivateKey.getInstance(
                        block.getType().startsWith("RSA")
                                ? block.getContent()
                                : PrivateKeyInfo.getInstance(block.getContent()).parsePrivateKey());
                return KeyFactory.getInstance("RSA")
                        .generatePrivate(new RSAPrivateKeySpec(rsa.getModulus(), rsa.getPrivateExponent()));
            }
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            // Refused below, without quoting the key.
        }
        throw GarageException.invalid("The app's private key must be an unencrypted RSA key in PEM, or that in base64");
    }
}
