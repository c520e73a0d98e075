package garage.server.http;

import static garage.core.ErrorCode.FORBIDDEN_ORIGIN;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.UNAUTHORIZED;
import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.server.settings.Settings;
import garage.templates.companion.GitHubApp;
import garage.templates.companion.Publisher;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The reference companion: a template registry over a folder, and git tokens from a GitHub App. */
public final class CompanionServer implements AutoCloseable {
    record Health(boolean ok) {}

    record Listing(List<ObjectNode> templates) {}

    private final @Nullable String key;
    private final Publisher templates;
    private final @Nullable GitHubApp app;
    private final Listener listener;

    /** @param key null only on loopback */
    public CompanionServer(String host, int port, @Nullable String key, Publisher templates, @Nullable GitHubApp app) {
        if (key == null && !Settings.isLoopback(host)) {
            throw GarageException.invalid("Set COMPANION_KEY to listen anywhere but on loopback");
        }
        this.key = key;
        this.templates = templates;
        this.app = app;
        listener = new Listener(host, port, (config, _) -> {
            config.routes.get("/health", context -> reply(context, new Health(true)));
            config.routes.before("/v1/*", this::admit);
            config.routes.get("/v1/templates", this::list);
            config.routes.get("/v1/templates/{name}", this::one);
            config.routes.get("/v1/git/token", this::token);
            config.routes.exception(
                    HttpResponseException.class,
                    (_, context) -> Errors.reply(new GarageException(NOT_FOUND, "No such route"), context));
        });
    }

    public String url() {
        return listener.url();
    }

    @Override
    public void close() {
        listener.close();
    }

    private void admit(Context context) {
        if (key == null) {
            // A web page can point its own name at loopback.
            if (!Origins.isLoopback(requireNonNullElse(context.header("Host"), "localhost"))) {
                throw new GarageException(FORBIDDEN_ORIGIN, "Without COMPANION_KEY, the Host must be localhost");
            }
        } else if (!Ids.isSameSecret("Bearer " + key, requireNonNullElse(context.header("Authorization"), ""))) {
            throw new GarageException(UNAUTHORIZED, "Send COMPANION_KEY as `Authorization: Bearer <key>`");
        }
    }

    private void list(Context context) throws IOException {
        var listing = new Listing(templates.documents());
        String etag = "\"" + Ids.sha256(Json.text(listing)) + "\"";
        context.header("ETag", etag);
        if (etag.equals(context.header("If-None-Match"))) {
            context.status(304);
        } else {
            reply(context, listing);
        }
    }

    private void one(Context context) throws IOException {
        String name = context.pathParam("name");
        reply(
                context,
                new TemplateRoutes.One(templates.documents().stream()
                        .filter(document -> document.get("name").asString().equals(name))
                        .findFirst()
                        .orElseThrow(() -> new GarageException(NOT_FOUND, "No such template"))));
    }

    private void token(Context context) throws IOException {
        context.header("Cache-Control", "no-store");
        if (app == null) {
            throw new GarageException(ErrorCode.NOT_CONFIGURED, "Set GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY");
        }
        reply(context, app.tokenFor(requireNonNullElse(context.queryParam("repo"), "")));
    }

    private static void reply(Context context, Object json) throws IOException {
        Call.send(context, 200, "application/json", Json.bytes(json));
    }
}
