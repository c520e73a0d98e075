package garage.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;

/** The event stream as {@code text/event-stream}. */
final class ServerSentStream implements EventStream.Transport {
    private final OutputStream out;

    private ServerSentStream(OutputStream out) {
        this.out = out;
    }

    static void serve(Call call, EventStream stream) throws IOException {
        try (var subscription = stream.subscribe()) {
            var response = call.context().res();
            response.setContentType("text/event-stream");
            response.setHeader("Cache-Control", "no-store");
            response.setHeader("X-Accel-Buffering", "no"); // Or nginx would hold the frames back.
            response.flushBuffer();
            stream.pump(subscription, new ServerSentStream(response.getOutputStream()));
        }
    }

    @Override
    public void send(String frame, long cursor, boolean more) throws IOException {
        out.write(((cursor == 0 ? "" : "id: " + cursor + "\n") + "data: " + frame + "\n\n").getBytes(UTF_8));
        if (!more) {
            out.flush();
        }
    }

    @Override
    public void ping() throws IOException {
        out.write(": ping\n\n".getBytes(UTF_8));
        out.flush();
    }
}
