package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Redactor;
import garage.core.Text;
import garage.core.net.EgressProxy;
import garage.core.net.Http;
import garage.core.net.OwnRequest;
import garage.core.net.SecretInjector;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A sandbox's way out, which is all that it can ask of the server: the network, tokens for its repositories, and the services registered for it. */
final class Gateway implements EgressProxy.Client {

    private static final int MAX_CONNECTIONS = 256;
    private static final int MAX_REFUSALS = 5;
    private static final int MAX_RECORDED_HOSTS = 256;

    private final Supplier<Envelope> envelope;
    private final Http http;
    private final GitTokens tokens;
    private final Map<String, Sandbox.Service> services = new ConcurrentHashMap<>();
    private final Set<String> reachedHosts = ConcurrentHashMap.newKeySet();
    private final Redactor redactor = Redactor.withMinimumLength();
    private volatile @Nullable Envelope redactedEnvelope;
    private final SecretInjector secretInjector = new SecretInjector();
    private final Set<String> refusals = new LinkedHashSet<>();

    Gateway(Supplier<Envelope> envelope, Http http, GitTokens tokens) {
        this.envelope = envelope;
        this.http = http;
        this.tokens = tokens;
    }

    /** What points the usual tools at the proxy. */
    static Map<String, String> proxyVariables(Http http) {
        var direct = EgressProxy.directHosts(http);
        String url = "http://127.0.0.1:" + EgressProxy.PORT;
        // The JDK adds every loopback name to a list that is not empty, which would hide one that the operator opened.
        String javaDirect = direct.containsAll(List.of("localhost", "127.0.0.1")) ? String.join("|", direct) : "";
        String java =
                ("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%1$d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%1$d"
                                + " -Dhttp.nonProxyHosts=%2$s -Daether.connector.http.useSystemProperties=true -Daether.transport.apache.useSystemProperties=true")
                        .formatted(EgressProxy.PORT, javaDirect);
        var variables = new HashMap<>(Map.of("MAVEN_OPTS", java, "GRADLE_OPTS", java, "NODE_USE_ENV_PROXY", "1"));
        Map.of("http_proxy", url, "https_proxy", url, "no_proxy", String.join(",", direct))
                .forEach((name, value) -> {
                    variables.put(name, value);
                    variables.put(name.toUpperCase(Locale.ROOT), value);
                });
        return variables;
    }

    /** What lets git and gh use the envelope's repositories. {@code helper} is the command that asks for a token. */
    Map<String, String> gitVariables(String helper) {
        var repos = envelope.get().tokenRepos();
        if (repos.isEmpty()) {
            return new HashMap<>();
        }
        var variables = new HashMap<>(Map.of(
                "GIT_CONFIG_COUNT",
                "2",
                "GIT_CONFIG_KEY_0",
                "credential.helper",
                "GIT_CONFIG_VALUE_0",
                "!" + helper,
                "GIT_CONFIG_KEY_1",
                "credential.useHttpPath",
                "GIT_CONFIG_VALUE_1",
                "true"));
        try {
            String token = issueToken(repos.getFirst());
            variables.putAll(Map.of("GH_TOKEN", token, "GITHUB_TOKEN", token));
        } catch (GarageException e) {
            refused("GH_TOKEN is not set: " + e.getMessage());
        }
        return variables;
    }

    /** Serves the listener's connections. Closing it ends them all. */
    void serve(ServerSocketChannel listener) {
        var connections = Executors.newVirtualThreadPerTaskExecutor();
        var permits = new Semaphore(MAX_CONNECTIONS);
        try {
            while (listener.isOpen()) {
                if (permits.tryAcquire(1, TimeUnit.SECONDS)) {
                    var socket = listener.accept();
                    connections.execute(() -> {
                        try {
                            EgressProxy.serve(socket, this);
                        } finally {
                            permits.release();
                        }
                    });
                }
            }
        } catch (IOException | InterruptedException e) {
            // The sandbox has ended.
        } finally {
            connections.shutdownNow();
        }
    }

    @Override
    public Http http() {
        return http.confinedTo(envelope.get().network());
    }

    @Override
    public SecretInjector getSecretInjector() {
        return secretInjector;
    }

    @Override
    public void recordHost(String host) {
        if (reachedHosts.size() < MAX_RECORDED_HOSTS) {
            reachedHosts.add(host);
        }
    }

    Set<String> getReachedHosts() {
        return Set.copyOf(reachedHosts);
    }

    Sandbox.Registration register(String name, Sandbox.Service service) {
        services.put(name, service);
        return () -> services.remove(name);
    }

    @Override
    public void answer(OwnRequest request) throws IOException, InterruptedException {
        String[] steps = (request.path() + "/").split("[/?]", -1);
        var service = services.get(steps[1]);
        if (steps[1].equals("git-credential")) {
            byte[] credential = credential(new String(HexFormat.of().parseHex(steps[2]), UTF_8))
                    .getBytes(UTF_8);
            request.reply(200, "text/plain").write(credential);
        } else if (service != null) {
            service.handle(request);
        } else {
            request.reply(404, "text/plain");
        }
    }

    /** Masks the envelope's secrets, and every git token that the sandbox was given. */
    Redactor getRedactor() {
        var current = envelope.get();
        if (!current.equals(redactedEnvelope)) {
            current.addSecretsTo(redactor);
            redactedEnvelope = current;
        }
        return redactor;
    }

    private String issueToken(String repo) {
        String token = tokens.tokenFor(repo);
        redactor.add(token);
        return token;
    }

    /** In git's format. Empty for a repository that the envelope does not name. */
    private String credential(String asked) {
        return envelope.get().tokenRepos().stream()
                .filter(repo -> plain(repo).equalsIgnoreCase(plain(asked)))
                .findFirst()
                .map(repo -> "username=x-access-token\npassword=" + issueToken(repo) + "\n")
                .orElse("");
    }

    @Override
    public synchronized void refused(String reason) {
        if (refusals.size() < MAX_REFUSALS) {
            refusals.add(Text.head(reason, 500));
        }
    }

    /** A line for each refusal since the last call. */
    synchronized String takeRefusals() {
        String lines =
                refusals.stream().map(reason -> "[Garage: " + reason + "]\n").collect(joining());
        refusals.clear();
        return lines;
    }

    private static String plain(String url) {
        return url.replaceFirst("\\.git/*+$|(?<!/)/++$", "");
    }
}
