package garage.templates.git;

import static garage.core.net.Http.origin;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Picks the client and the credentials for each request by its origin, anew at every redirect.
 *
 * @param home the origin of the URL that was asked for; empty if that is not HTTP
 * @param logins {@code user:password} by origin
 */
record Requests(Access access, String home, Map<String, String> logins, Budget budget) {
    static final String TOKEN_USER = "x-access-token:";
    private static final int MAX_REDIRECTS = 5;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    static Requests of(Access access, Location root, Budget budget) {
        String home = root instanceof Location.Web web ? origin(web.uri()) : "";
        var logins = access.token() == null
                ? Map.<String, String>of()
                : Map.of(home, TOKEN_USER + access.token().reveal());
        return new Requests(access, home, logins, budget).knowing(root);
    }

    /** Adds the credentials in a location's URL, unless its origin has some already. */
    Requests knowing(Location location) {
        var known = new HashMap<>(logins);
        if (location instanceof Location.Web web && web.login() != null) {
            known.putIfAbsent(origin(web.uri()), web.login());
        }
        return new Requests(access, home, known, budget);
    }

    /**
     * Returns only a successful reply.
     *
     * @param subject what is asked for, as a failure should name it
     * @param secretHeaders for the first origin alone
     */
    Exchange send(
            String subject,
            URI first,
            Map<String, String> headers,
            Map<String, String> secretHeaders,
            List<byte[]> body)
            throws IOException {
        var uri = first;
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            String origin = origin(uri);
            var sent = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
            sent.putAll(headers);
            String login = logins.get(origin);
            if (login != null) {
                sent.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
            }
            if (origin.equals(origin(first))) {
                sent.putAll(secretHeaders);
            }
            sent.remove("Host");
            var http = origin.equals(home) ? access.origin() : access.elsewhere();
            var exchange = new Exchange(http, body.isEmpty() ? "GET" : "POST", uri, sent, body, budget);
            int status = exchange.head().status();
            if (status == 200) {
                return exchange;
            }
            exchange.close();
            if (!REDIRECTS.contains(status)) {
                throw Failures.of(refusal(subject, uri, status, sent.containsKey("Authorization")));
            }
            uri = redirect(uri, exchange.head().location());
        }
        throw Failures.of("the server redirects too many times");
    }

    @Override
    public String toString() {
        return "Requests[" + home + "]";
    }

    private static URI redirect(URI from, String location) {
        URI target;
        try {
            target = Http.url(from.resolve(location).toString(), "A redirect");
        } catch (IllegalArgumentException e) {
            throw Failures.of("the server redirects to an invalid URL");
        }
        if (from.getScheme().equals("https") && target.getScheme().equals("http")) {
            throw Failures.of("a redirect from https to http is refused");
        }
        return target;
    }

    private static String refusal(String subject, URI uri, int status, boolean authenticated) {
        String answer = " (HTTP " + status + " from " + uri.getHost() + ")";
        return switch (status) {
            case 401, 403 ->
                authenticated
                        ? "authentication failed for " + subject + answer
                        : subject + " needs authentication, or does not exist" + answer;
            case 404, 410 -> subject + " was not found" + answer;
            default -> "the request for " + subject + " failed" + answer;
        };
    }
}
