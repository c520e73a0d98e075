package garage.core.engine;

import garage.core.Json;
import garage.core.LineReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads a JSON object from each line, and passes over lines that hold anything else. */
final class MessageReader {
    /** Room for the largest image, in base64. */
    private static final int MAX_LINE_BYTES = 8 << 20;

    /** Tokens are limited too, since a line of tiny values takes many times its size as a tree. */
    private static final JsonMapper MAPPER = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Json.MAX_DEPTH)
                    .maxTokenCount(200_000)
                    .build())
            .build());

    private final LineReader lines;

    MessageReader(InputStream in) {
        lines = new LineReader(in, MAX_LINE_BYTES);
    }

    /**
     * Null at the end.
     *
     * @throws ProtocolException past a limit: the engine may be waiting for an answer, so the line cannot be skipped
     */
    @Nullable
    JsonNode next() throws IOException {
        for (byte[] line; (line = line()) != null; ) {
            try {
                var message = MAPPER.readTree(line);
                if (message.isObject()) {
                    return message;
                }
            } catch (StreamConstraintsException e) {
                throw new ProtocolException("sent a message with too many or too deeply nested values");
            } catch (JacksonException e) {
                // A banner, or a log line on the wrong stream.
            }
        }
        return null;
    }

    private byte @Nullable [] line() throws IOException {
        try {
            return lines.next();
        } catch (LineReader.TooLong e) {
            throw new ProtocolException("sent a line longer than 8 MiB");
        }
    }
}
