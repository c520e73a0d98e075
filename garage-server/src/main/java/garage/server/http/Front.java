package garage.server.http;

import static java.util.Objects.requireNonNullElse;

import garage.server.settings.Settings;
import io.javalin.http.Context;
import java.net.InetAddress;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The server as its callers see it, which behind a reverse proxy is not as its socket does. */
record Front(Settings settings) {
    private static final Pattern AUTHORITY = Pattern.compile("(\\[[\\p{XDigit}:.]+]|[\\w.-]+)(:\\d{1,5})?");
    private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):\\d+");

    /** Each proxy appends its peer, so the caller is the last one that is no proxy. What stands before that is its own claim. */
    String client(Context context) {
        String peer = context.req().getRemoteAddr();
        if (!isFromProxy(context)) {
            return peer;
        }
        var hops = String.join(",", Collections.list(context.req().getHeaders("X-Forwarded-For")))
                .split(",", -1);
        for (String hop : List.of(hops).reversed()) {
            var address = address(hop.strip());
            if (address == null) {
                break;
            }
            peer = address.getHostAddress();
            if (!isProxy(address)) {
                break;
            }
        }
        return peer;
    }

    /** What a trusted proxy says in this header: the last value, which is the nearest proxy's. */
    @Nullable
    String forwarded(Context context, String header) {
        if (context.header(header) == null || !isFromProxy(context)) {
            return null;
        }
        String values = String.join(",", Collections.list(context.req().getHeaders(header)));
        String last = values.substring(values.lastIndexOf(',') + 1).strip();
        return last.isEmpty() ? null : last;
    }

    /** The name, and perhaps the port, that the caller asked for. */
    String host(Context context) {
        String forwarded = forwarded(context, "X-Forwarded-Host");
        return (forwarded != null && AUTHORITY.matcher(forwarded).matches()
                        ? forwarded
                        : requireNonNullElse(context.header("Host"), "localhost"))
                .toLowerCase(Locale.ROOT);
    }

    /** Where this caller finds the server's root, with no slash at the end. */
    String url(Context context) {
        var stated = settings.operations().publicUrl();
        if (stated != null) {
            return stated.toString();
        }
        var request = context.req();
        String claimed = forwarded(context, "X-Forwarded-Proto");
        boolean secure = claimed == null ? request.isSecure() : claimed.matches("(?i)https|wss");
        // Nobody can connect to "every address", and a certificate is for a name: then the caller's word is used.
        boolean asAsked = secure
                || isFromProxy(context)
                || settings.host().equals("0.0.0.0")
                || settings.host().equals("::");
        return (secure ? "https://" : "http://")
                + (asAsked ? host(context) : Listener.authority(settings.host(), request.getLocalPort()));
    }

    private boolean isFromProxy(Context context) {
        return !settings.operations().trustedProxies().isEmpty()
                && isProxy(address(context.req().getRemoteAddr()));
    }

    private boolean isProxy(@Nullable InetAddress address) {
        return address != null
                && settings.operations().trustedProxies().stream().anyMatch(range -> range.contains(address));
    }

    /** Null for a name, which is never looked up. */
    private static @Nullable InetAddress address(String text) {
        var withPort = WITH_PORT.matcher(text);
        try {
            return InetAddress.ofLiteral(withPort.matches() ? withPort.group(1) : text);
        } catch (IllegalArgumentException e) {
            return null;
        }
    }
}
