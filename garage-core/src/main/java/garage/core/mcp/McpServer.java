package garage.core.mcp;

import static garage.core.GarageException.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.Json;
import garage.core.LinearRegex;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.Text;
import garage.core.net.Http;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How to reach an MCP server: at a URL as one of its identities, or by running a program in the sandbox. */
public record McpServer(
        String provider,
        @Nullable String url,
        @Nullable String command,
        @Nullable List<Secret> args,
        @Nullable Map<String, Secret> env,
        @Nullable String defaultIdentity,
        @Nullable List<Identity> identities) {
    private static final int MAX_IDENTITIES = 20;
    /** A shorter value is a placeholder such as {@code none}, and masking it would corrupt tool results. */
    private static final int MIN_SECRET_LENGTH = 8;

    private static final LinearRegex SECRET_SETTING =
            LinearRegex.of("(?is)[^=]*(key|token|secret|pass|auth|credential)[^=]*=.*|.*://[^/]*@.*");

    /** An account on the server. An open server's has empty {@code headers}. */
    public record Identity(
            String name,
            @Nullable Secret token,
            @Nullable Map<String, Secret> headers,
            @Nullable String label) {
        Map<String, String> allHeaders() {
            var all = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
            all.putAll(Secret.revealValues(requireNonNullElse(headers, Map.of())));
            if (token != null) {
                all.put("Authorization", "Bearer " + token.reveal());
            }
            return all;
        }
    }

    void check() {
        require(
                provider.matches("[A-Za-z0-9][\\w-]{0,63}"),
                "`provider` must be at most 64 letters, digits, _ and -, and start with a letter or digit");
        require((url == null) != (command == null), "Give either `url` or `command`");
        if (command != null) {
            require(!command.isBlank(), "`command` must name a program");
            require(accounts().isEmpty(), "`identities` are for a `url`; a `command` takes `env`");
            variables()
                    .forEach((name, value) -> require(
                            name.matches("[A-Za-z_]\\w*") && value.indexOf('\0') < 0,
                            "`env` must map variable names to text without NUL"));
        } else {
            var _ = endpoint();
            require(args == null && env == null, "`args` and `env` are for a `command`");
            require(
                    !accounts().isEmpty() && accounts().size() <= MAX_IDENTITIES,
                    "`identities` must hold at least one identity, and at most " + MAX_IDENTITIES);
        }
        var names = new HashSet<String>();
        for (var identity : accounts()) {
            require(
                    !identity.name().isBlank() && identity.name().length() <= 64 && names.add(identity.name()),
                    "Each identity needs a name of its own, of at most 64 characters");
            require(
                    identity.token() == null
                            ? identity.headers() != null
                            : !identity.token().reveal().isBlank(),
                    "The identity " + identity.name() + " needs a `token` or `headers`");
            Http.headers(identity.allHeaders(), "The token and headers of " + identity.name());
        }
        require(
                defaultIdentity == null || names.contains(defaultIdentity),
                "`defaultIdentity` must name one of `identities`");
    }

    List<Identity> accounts() {
        return requireNonNullElse(identities, List.of());
    }

    Map<String, String> variables() {
        return Secret.revealValues(requireNonNullElse(env, Map.of()));
    }

    /** The one named, or else the default one. A command has none. */
    @Nullable
    Identity identity(@Nullable String name) {
        String wanted = name == null ? defaultIdentity : name;
        var found = accounts().stream()
                .filter(identity -> wanted == null || identity.name().equals(wanted))
                .findFirst();
        require(
                found.isPresent() || wanted == null,
                "The identity must be one of "
                        + accounts().stream().map(Identity::name).toList());
        return found.orElse(null);
    }

    URI endpoint() {
        return Http.url(requireNonNull(url), "`url`");
    }

    /** Without the login, the query and any key in the path. */
    @Nullable
    String shownUrl() {
        return url == null
                ? null
                : SecretDetector.maskUrl(
                        url.strip().replaceFirst("//[^/]*@", "//").replaceFirst("\\?.*", "?***"));
    }

    private List<String> revealArguments() {
        return Json.orNone(args).stream().map(Secret::reveal).toList();
    }

    String commandLine() {
        return Stream.concat(Stream.of(requireNonNull(command)), revealArguments().stream())
                .map(Text::shellWord)
                .collect(Collectors.joining(" ", "exec ", ""));
    }

    /** Tokens, header values, the URL's login, and settings that are named like secrets. */
    Stream<String> secrets() {
        var secrets = new ArrayList<String>();
        for (var identity : accounts()) {
            Stream.ofNullable(identity.token()).map(Secret::reveal).forEach(secrets::add);
            identity.allHeaders()
                    .values()
                    .forEach(value -> secrets.add(value.strip().replaceFirst("^\\w+ +", "")));
        }
        var settings = new ArrayList<String>(revealArguments());
        variables().forEach((name, value) -> settings.add(name + "=" + value));
        if (url != null) {
            Stream.ofNullable(endpoint().getUserInfo())
                    .forEach(login -> secrets.addAll(List.of(login, login.substring(login.indexOf(':') + 1))));
            Stream.ofNullable(endpoint().getQuery()).forEach(query -> settings.addAll(List.of(query.split("&", -1))));
        }
        settings.stream()
                .filter(SECRET_SETTING::matches)
                .map(setting -> setting.substring(setting.indexOf('=') + 1))
                .forEach(secrets::add);
        return secrets.stream().filter(secret -> secret.length() >= MIN_SECRET_LENGTH);
    }

    @Override
    public String toString() {
        return "MCP server " + provider;
    }
}
