package garage.server.http;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.INTERNAL;
import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.TOO_LARGE;
import static garage.core.ErrorCode.UNAUTHORIZED;
import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Json;
import io.javalin.http.Context;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one place where a failure becomes an HTTP reply. */
final class Errors {
    private static final Logger log = LoggerFactory.getLogger(Errors.class);

    record Body(ErrorCode error, String message) {}

    private Errors() {}

    static void reply(Exception failure, Context context) {
        var refusal = refusal(failure);
        if (context.res().isCommitted()) {
            return;
        }
        if (refusal.retryAfter() != null) {
            context.header(
                    "Retry-After",
                    String.valueOf(refusal.retryAfter().plusMillis(999).toSeconds()));
        }
        if (refusal.code() == UNAUTHORIZED) {
            context.header("WWW-Authenticate", "Bearer");
        }
        // With part of a body unread the connection ends, and a client that was not told would send its next request on
        // it.
        if (!ServletContextRequest.getServletContextRequest(context.req()).consumeAvailable()) {
            context.header("Connection", "close");
        }
        try {
            Call.send(
                    context,
                    refusal.code().status(),
                    "application/json",
                    Json.bytes(new Body(refusal.code(), refusal.getMessage())));
        } catch (IOException e) {
            // The client has gone.
        }
    }

    static GarageException refusal(Throwable failure) {
        return refusal(failure, null);
    }

    static GarageException refusal(Throwable failure, @Nullable String requestId) {
        return switch (failure) {
            case GarageException refusal -> refusal;
            case InterruptedException _ -> new GarageException(UNAVAILABLE, "The server is stopping");
            // The code below this layer wraps its own I/O failures, so these are the connection's.
            case IOException _, HttpException _ -> GarageException.invalid("The request is malformed or was cut short");
            default -> {
                log.atError().addKeyValue("id", requestId).setCause(failure).log("A request failed");
                yield new GarageException(INTERNAL, "Garage failed; the server's log has the details");
            }
        };
    }

    /** For what Jetty refuses before any route sees it, such as a malformed URL or oversized headers. */
    static boolean replyForJetty(Request request, Response response, Callback callback) {
        int status = response.getStatus();
        var code = switch (status) {
            case 404 -> NOT_FOUND;
            case 413, 414, 431 -> TOO_LARGE;
            case 500 -> INTERNAL;
            default -> BAD_REQUEST;
        };
        response.getHeaders().put("Content-Type", "application/json");
        response.getHeaders().put("Connection", "close");
        String message = status == 400 ? "The URL or a header is malformed" : HttpStatus.getMessage(status);
        response.write(true, ByteBuffer.wrap(Json.bytes(new Body(code, message))), callback);
        return true;
    }
}
