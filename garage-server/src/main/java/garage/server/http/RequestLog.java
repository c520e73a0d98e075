package garage.server.http;

import garage.core.Json;
import garage.server.metrics.Tally;
import garage.server.settings.Operations.LoggedRequests;
import io.javalin.http.Context;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names, counts and logs requests. A key can turn up anywhere in a URL, so none is logged: only the route's pattern, and
 * the id of what a request acted on, unless it was refused.
 */
record RequestLog(LoggedRequests wanted, Front front, Tally tally) {
    static final String ID_HEADER = "X-Request-Id";

    private static final Logger log = LoggerFactory.getLogger("garage.requests");
    private static final Set<String> METHODS = Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS");
    /** A name that holds no start of an API key, a login token or a provider's key. */
    private static final Pattern HARMLESS = Pattern.compile("(?!.*(glsk_|eyJ|\\bsk-))[\\w.-]{1,128}");

    /** A trusted proxy's id is kept, so that its log and this one can be joined. */
    String name(Context context) {
        String id = front.forwarded(context, ID_HEADER);
        if (id == null || !HARMLESS.matcher(id).matches()) {
            id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        }
        context.header(ID_HEADER, id);
        return id;
    }

    void record(String id, Route route, Call call, int status, long nanos) {
        String method = call.context().req().getMethod();
        method = METHODS.contains(method) ? method : "OTHER";
        tally.request(method, route.path(), status, nanos);
        boolean quiet = status < 400 && (method.equals("GET") || method.equals("HEAD") || method.equals("OPTIONS"));
        if (wanted == LoggedRequests.NONE || (wanted == LoggedRequests.CHANGES && quiet) || !log.isInfoEnabled()) {
            return;
        }
        var seen = call.seen();
        String target = seen.target();
        log.atInfo()
                .addKeyValue("id", id)
                .addKeyValue("method", method)
                .addKeyValue("route", route.path())
                .addKeyValue("status", status)
                .addKeyValue("ms", Math.round(nanos / 1e5) / 10.0)
                .addKeyValue("client", call.context().ip())
                .addKeyValue(
                        "target", target != null && HARMLESS.matcher(target).matches() ? target : null)
                .addKeyValue("namespace", seen.namespace())
                .addKeyValue("key_id", seen.keyId())
                .addKeyValue("error", seen.refusal() == null ? null : Json.name(seen.refusal()))
                .log("request");
    }
}
