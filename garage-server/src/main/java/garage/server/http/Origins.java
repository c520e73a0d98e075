package garage.server.http;

import static garage.core.ErrorCode.FORBIDDEN_ORIGIN;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.server.settings.Settings;
import io.javalin.http.Context;
import java.util.List;
import java.util.Locale;

/** Decides which web pages may call the API, and tells their browsers so. */
final class Origins {
    private final List<String> allowed;
    private final boolean boundToLoopback;
    private final Front front;
    /** That of the public URL, or empty. */
    private final String ownOrigin;

    Origins(Settings settings) {
        allowed = settings.allowedOrigins();
        boundToLoopback = Settings.isLoopback(settings.host());
        front = new Front(settings);
        var url = settings.operations().publicUrl();
        ownOrigin = url == null ? "" : url.getScheme() + "://" + url.getRawAuthority();
    }

    void check(Context context, boolean authIsOn) {
        context.header("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE, OPTIONS");
        context.header(
                "Access-Control-Allow-Headers",
                "authorization, content-type, x-glorp-namespace, idempotency-key, last-event-id");
        String origin = context.header("Origin");
        if (origin == null && authIsOn) {
            return;
        }
        String host = front.host(context);
        // A page can point its own name at 127.0.0.1. Its Origin then looks like ours, and only the Host gives it away.
        // It would pass for a proxy on loopback too, so a forwarded name does not excuse the Host.
        if (!authIsOn
                && boundToLoopback
                && !(isExpected(host)
                        && isExpected(
                                requireNonNullElse(context.header("Host"), host).toLowerCase(Locale.ROOT)))) {
            throw new GarageException(
                    FORBIDDEN_ORIGIN, "With auth off, the Host must be localhost or that of an allowed origin");
        }
        if (origin != null) {
            String page = origin.toLowerCase(Locale.ROOT).replaceFirst("^https?://", "");
            if (!(page.equals(host)
                    || (!ownOrigin.isEmpty() && origin.equals(ownOrigin))
                    || allowed.contains(origin)
                    || allowed.contains("*")
                    || (authIsOn && allowed.isEmpty())
                    || (isLoopback(page) && isLoopback(host)))) {
                throw new GarageException(FORBIDDEN_ORIGIN, "This origin is not in the server's allowedOrigins");
            }
            context.header("Access-Control-Allow-Origin", origin);
            context.header("Access-Control-Expose-Headers", "retry-after, content-disposition, x-request-id");
            context.header("Vary", "origin");
        }
    }

    private boolean isExpected(String host) {
        return isLoopback(host)
                || ownOrigin.endsWith("://" + host)
                || allowed.stream().anyMatch(listed -> listed.endsWith("://" + host));
    }

    static boolean isLoopback(String authority) {
        int port = authority.lastIndexOf(':');
        return Settings.isLoopback(port > authority.lastIndexOf(']') ? authority.substring(0, port) : authority);
    }
}
