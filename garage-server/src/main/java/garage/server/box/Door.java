package garage.server.box;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.server.http.FileRoutes;
import garage.server.http.Listener;
import garage.templates.box.Manifest;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import org.eclipse.jetty.ee10.websocket.server.JettyWebSocketServerContainer;

/** A box's HTTP. It stands ahead of Javalin's routing, since any path may be upgraded and no refusal has a body. */
final class Door {
    private static final String FILES = "/files/";

    record Health(boolean ok, String name, String version) {}

    private final Box box;
    private final String key;

    Door(Box box, String key) {
        this.box = box;
        this.key = key;
    }

    Listener listen(String host, int port) {
        Filter filter = (request, response, _) -> serve((HttpServletRequest) request, (HttpServletResponse) response);
        return new Listener(
                host,
                port,
                (config, _) -> config.jetty.modifyServletContextHandler(
                        handler -> handler.addFilter(filter, "/*", EnumSet.of(DispatcherType.REQUEST))));
    }

    private void serve(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String path = request.getRequestURI();
        boolean file = path.startsWith(FILES)
                && Shelf.ID.matcher(path.substring(FILES.length())).matches();
        if ("websocket".equalsIgnoreCase(request.getHeader("Upgrade"))) {
            upgrade(request, response);
        } else if (!file && !path.equals("/health") && !path.equals("/environment")) {
            response.setStatus(404);
        } else if (!request.getMethod().equals("GET")) {
            response.setHeader("Allow", "GET");
            response.setStatus(405);
        } else if (path.equals("/health")) {
            reply(
                    response,
                    new Health(true, box.manifest().name(), box.manifest().version()));
        } else if (admit(request, response)) {
            response.setHeader("Cache-Control", "private, no-store");
            if (file) {
                send(path.substring(FILES.length()), "1".equals(query(request, "consume")), response);
            } else {
                reply(response, BoxDuty.Environment.of(box.manifest(), Manifest.PROTOCOL));
            }
        }
    }

    private void upgrade(HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (admit(request, response)) {
            var sockets = JettyWebSocketServerContainer.getContainer(request.getServletContext());
            sockets.setIdleTimeout(Listener.IDLE_CONNECTION);
            boolean upgraded = sockets.upgrade(
                    (_, accepted) -> {
                        accepted.setExtensions(List.of()); // Compression would cost each socket 300 KB.
                        return new BoxSocket(box);
                    },
                    request,
                    response);
            if (upgraded) {
                return;
            }
            response.setStatus(400);
        }
        response.setHeader("Connection", "close");
    }

    /** Browsers, and Node from 22 on, cannot give a WebSocket a header, so there the key may be in the URL. */
    private boolean admit(HttpServletRequest request, HttpServletResponse response) {
        String header = requireNonNullElse(request.getHeader("Authorization"), "");
        String given = header.regionMatches(true, 0, "Bearer ", 0, 7)
                ? header.substring(7)
                : request.getHeader("Upgrade") != null ? query(request, "api_key") : "";
        if (Ids.isSameSecret(key, given.strip())) {
            return true;
        }
        response.setHeader("WWW-Authenticate", "Bearer");
        response.setStatus(401);
        return false;
    }

    private void send(String id, boolean consume, HttpServletResponse response) throws IOException {
        var label = box.shelf().label(id).orElse(null);
        if (label == null || box.shelf().hasExpired(label)) {
            response.setStatus(label == null ? 404 : 410);
            return;
        }
        try (var file = box.shelf().open(id)) {
            response.setContentType(label.mime());
            response.setHeader(
                    "Content-Disposition",
                    "inline; filename=\"" + label.name().replaceAll("[^A-Za-z0-9._-]", "_") + "\"");
            FileRoutes.stream(file, response);
        } catch (GarageException e) {
            response.setStatus(e.code().status()); // Another request has just consumed it.
            return;
        }
        if (consume) {
            box.shelf().remove(id);
        }
    }

    /** Empty if absent, or if the query is malformed. */
    private static String query(HttpServletRequest request, String name) {
        try {
            return requireNonNullElse(request.getParameter(name), "");
        } catch (RuntimeException e) {
            return "";
        }
    }

    private static void reply(HttpServletResponse response, Object json) throws IOException {
        response.setContentType("application/json");
        response.getOutputStream().write(Json.bytes(json));
    }
}
