package garage.server.mcp;

import static garage.server.mcp.Dispatcher.MAX_MESSAGE_BYTES;

import garage.core.Countdown;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.LineReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** MCP on a pair of pipes, a message to a line. Each request has a thread, so that a wait holds up no other. */
public final class Stdio {
    private static final Duration LAST_ANSWERS = Duration.ofSeconds(10);

    private final Dispatcher dispatcher;
    private final PrintStream out;

    /** The requests under way, with their ids. One that is cancelled is taken out, and gets no answer. */
    private final Map<Thread, JsonNode> underWay = new ConcurrentHashMap<>();

    public Stdio(Dispatcher dispatcher, PrintStream out) {
        this.dispatcher = dispatcher;
        this.out = out;
    }

    /** Returns once the input has ended, and the requests under way have had a little time to finish. */
    public void serve(InputStream in) throws IOException, InterruptedException {
        var lines = new LineReader(in, MAX_MESSAGE_BYTES);
        for (byte[] line; (line = next(lines)) != null; ) {
            if (line.length > 0) {
                accept(line);
            }
        }
        var time = new Countdown(LAST_ANSWERS);
        for (var thread : underWay.keySet()) {
            thread.join(time.left());
        }
    }

    private void accept(byte[] line) {
        var message = JsonInput.objectOrEmpty(line); // What cannot be read is for the dispatcher to refuse.
        if (message.path("method").asString("").equals("notifications/cancelled")
                && message.at("/params/requestId").isValueNode()) {
            underWay.keySet().stream()
                    .filter(thread -> underWay.remove(thread, message.at("/params/requestId")))
                    .forEach(Thread::interrupt);
            return;
        }
        var thread = Thread.ofVirtual().unstarted(() -> {
            var answer = dispatcher.answer(line);
            if (underWay.containsKey(Thread.currentThread())) {
                write(answer);
            }
            underWay.remove(Thread.currentThread());
        });
        underWay.put(thread, message.path("id"));
        thread.start();
    }

    private synchronized void write(Dispatcher.Answer answer) {
        if (answer.body() != null) {
            out.writeBytes(Json.bytes(answer.body()));
            out.write('\n');
            out.flush();
        }
    }

    /** One that is too long is refused here, and reads as empty. */
    private byte @Nullable [] next(LineReader lines) throws IOException {
        try {
            return lines.next();
        } catch (LineReader.TooLong e) {
            write(Dispatcher.error(
                    413,
                    null,
                    Dispatcher.INVALID_REQUEST,
                    "A message may have at most " + MAX_MESSAGE_BYTES + " bytes"));
            return new byte[0];
        }
    }
}
