package garage.server.http;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/** The console's files, for anyone: they hold no data, and the pages call the API like any other client. */
final class ConsoleRoutes {
    private static final Pattern NAME = Pattern.compile("(?:[a-z-]++/)*+[a-z-]+\\.(html|js|css|svg)");
    private static final Map<String, String> TYPES = Map.of(
            "html", "text/html; charset=utf-8",
            "js", "text/javascript; charset=utf-8",
            "css", "text/css; charset=utf-8",
            "svg", "image/svg+xml");
    private static final Map<String, String> WEBJARS =
            Map.of("vendor/marked.js", "/META-INF/resources/webjars/marked/18.1.3/lib/marked.esm.js");

    /** With no Trusted Types policy allowed, the browser refuses to turn any string into markup or script. */
    private static final String POLICY = String.join(
            "; ",
            "default-src 'none'",
            "script-src 'self'",
            "style-src 'self'",
            "connect-src 'self'",
            "img-src 'self' data:",
            "media-src blob:",
            "base-uri 'none'",
            "form-action 'none'",
            "frame-ancestors 'none'",
            "require-trusted-types-for 'script'",
            "trusted-types 'none'");

    private ConsoleRoutes() {}

    static void register(RoutesConfig router, Listener on) {
        var handler = on.counted(ConsoleRoutes::serve);
        for (String path : List.of("/console", "/console/<file>")) {
            router.get(path, handler);
            router.head(path, handler);
        }
    }

    private static void serve(Context context) throws IOException {
        if (context.path().equals("/console")) {
            // Relative, as are all of the console's URLs, so that it works under a proxy's prefix.
            context.status(302).header("Location", "console/");
            return;
        }
        String rest = context.path().substring("/console/".length());
        var name = NAME.matcher(rest.isEmpty() ? "index.html" : rest);
        byte[] bytes = name.matches() ? read(name.group()) : null;
        if (bytes == null) {
            throw new GarageException(NOT_FOUND, "The console has no such file");
        }
        var checksum = new CRC32();
        checksum.update(bytes);
        String tag = "\"" + Long.toHexString(checksum.getValue()) + "\"";
        context.header("ETag", tag)
                .header("Cache-Control", "no-cache")
                .header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .header("Referrer-Policy", "no-referrer");
        String type = requireNonNull(TYPES.get(name.group(1)));
        if (tag.equals(context.header("If-None-Match"))) {
            context.status(304).contentType(type);
        } else {
            Call.send(context, 200, type, bytes);
        }
    }

    private static byte @Nullable [] read(String name) throws IOException {
        try (var in =
                ConsoleRoutes.class.getResourceAsStream(WEBJARS.getOrDefault(name, "/garage/server/console/" + name))) {
            return in == null ? null : in.readAllBytes();
        }
    }
}
