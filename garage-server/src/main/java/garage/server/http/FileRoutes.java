package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.TOO_LARGE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.Handle;
import garage.core.session.Session;
import garage.core.workspace.FileExchange;
import garage.server.settings.Settings;
import garage.tasks.mirror.NamespaceMirror;
import garage.tasks.mirror.Remote;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.eclipse.jetty.http.MimeTypes;
import org.jspecify.annotations.Nullable;

/** File exchange. Contents stream to and from disk, and are never held whole. */
public final class FileRoutes {
    record Listing(
            List<FileExchange.Listed> files,
            @JsonInclude(NON_NULL) @Nullable Remote remote) {}

    /** The folder that a route is about. Only the uploads are mirrored. */
    private record Place(String sessionId, FileExchange files, Optional<NamespaceMirror> mirror) {}

    private final Settings settings;

    FileRoutes(Settings settings) {
        this.settings = settings;
    }

    List<Route> routes() {
        return Stream.of(
                        routes("/sessions/{id}/files", call -> uploads(call, call.session())),
                        routes("/tasks/{id}/files", call -> uploads(call, worker(call))),
                        routes(
                                "/tasks/{id}/inputs",
                                call -> new Place(call.path("id"), worker(call).exchange("inputs"), Optional.empty())))
                .flatMap(List::stream)
                .toList();
    }

    private List<Route> routes(String path, Function<Call, Place> place) {
        return List.of(
                Route.of("GET " + path, Scope.READ, call -> list(call, place.apply(call))),
                Route.of("POST " + path, Scope.RUN, call -> upload(call, place.apply(call))),
                Route.of("GET " + path + "/<path>", Scope.READ, call -> download(call, place.apply(call))),
                Route.of("DELETE " + path + "/<path>", Scope.RUN, call -> delete(call, place.apply(call))));
    }

    private static void list(Call call, Place place) throws IOException {
        var remote = place.mirror()
                .map(mirror -> mirror.beforeListing(place.sessionId(), call.flag("pull")))
                .orElse(null);
        call.reply(new Listing(place.files().list(), remote));
    }

    private void upload(Call call, Place place) throws IOException {
        long room = call.tenant().allowance().diskLeft();
        try (var upload = place.files().upload()) {
            MultipartBody.read(call.context().req(), bytes -> requireRoom(bytes, room), upload::add);
            call.tenant().allowance().requireWithinDisk(); // Others may have been arriving at the same time.
            var files = upload.commit();
            if (files.isEmpty()) {
                throw GarageException.invalid("The body has no part with a `filename`");
            }
            place.mirror().ifPresent(mirror -> mirror.changed(place.sessionId()));
            call.reply(201, new Listing(files, null));
        }
    }

    private void requireRoom(long bytes, long room) {
        if (bytes > settings.maxUploadBytes()) {
            throw new GarageException(
                    TOO_LARGE, "An upload may have at most " + (settings.maxUploadBytes() >> 20) + " MB");
        }
        if (bytes > room) {
            throw new GarageException(
                    LIMIT_EXCEEDED, "The upload does not fit in what is left of this namespace's max_disk_mb");
        }
    }

    private static void download(Call call, Place place) throws IOException {
        String path = call.path("path");
        try (var file = place.files().open(path)) {
            send(call, file, path.substring(path.lastIndexOf('/') + 1));
        }
    }

    static void send(Call call, Handle file, String name) throws IOException {
        var response = call.context().res();
        response.setContentType(
                requireNonNullElse(MimeTypes.DEFAULTS.getMimeByExtension(name), "application/octet-stream"));
        response.setHeader("Content-Disposition", disposition(name));
        stream(file, response);
    }

    public static void stream(Handle file, HttpServletResponse response) throws IOException {
        long size = file.stat().size();
        response.setContentLengthLong(size);
        // An agent wrote it, so it must never run as a page of this origin.
        response.setHeader("X-Content-Type-Options", "nosniff");
        response.setHeader("Content-Security-Policy", "sandbox");
        try (var in = Files.newInputStream(file.path())) {
            var buffer = new byte[Math.clamp(size, 1, 256 * 1024)];
            int count;
            // No more than was announced, though a command may still be adding to it.
            for (long left = size;
                    left > 0 && (count = in.read(buffer, 0, (int) Math.min(left, buffer.length))) > 0;
                    left -= count) {
                response.getOutputStream().write(buffer, 0, count);
                Threads.giveWay();
            }
        }
    }

    private static void delete(Call call, Place place) {
        place.files().delete(call.path("path"));
        place.mirror().ifPresent(mirror -> mirror.deleted(place.sessionId(), call.path("path")));
        call.replyNothing();
    }

    private Place uploads(Call call, Session session) {
        return new Place(
                session.spec().id(),
                session.exchange(settings.filesDir()),
                Optional.of(call.tenant().mirror()));
    }

    private static Session worker(Call call) {
        return call.tenant().tasks().worker(call.path("id"), NOT_FOUND);
    }

    /** RFC 6266: a plain name for every client, and the exact one where that differs. */
    private static String disposition(String name) {
        String plain = name.replaceAll("[^ -~]|[\"\\\\%]", "_");
        String exact = URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("*", "%2A");
        return "attachment; filename=\"" + plain + "\"" + (plain.equals(name) ? "" : "; filename*=UTF-8''" + exact);
    }
}
