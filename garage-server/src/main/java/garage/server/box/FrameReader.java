package garage.server.box;

import static garage.core.ErrorCode.TOO_LARGE;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.session.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import tools.jackson.core.Base64Variants;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads one client frame. The bytes of inline files stay in the spool until they are wanted. */
final class FrameReader {
    /** What Glovebox's own WebSocket library takes. */
    static final int MAX_BYTES = 100 << 20;

    private static final int MAX_OTHER_BYTES = 8 << 20;
    private static final JsonMapper STREAMING = new JsonMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(2 * Command.MAX_TEXT_CHARS)
                    .maxNestingDepth(Json.MAX_DEPTH)
                    .build())
            .build());

    private final Spool frame;
    private String type = "";
    private String id = "";

    FrameReader(Spool frame) {
        this.frame = frame;
    }

    /** The frame's id as far as it could be read, or else empty. */
    String id() {
        return id;
    }

    /** @throws GarageException for a frame that is too large, or a prompt that is malformed */
    ClientFrame read() throws IOException {
        JsonNode json;
        try {
            byte[] rest = withoutFiles();
            requireSize();
            json = JsonInput.object(rest);
        } catch (StreamConstraintsException e) {
            throw new GarageException(
                    TOO_LARGE,
                    "The frame has a string of over %d characters, an overlong name or number, or is nested more than %d deep"
                            .formatted(2 * Command.MAX_TEXT_CHARS, Json.MAX_DEPTH));
        } catch (JacksonException e) {
            requireSize();
            return new ClientFrame.Ignored();
        }
        try {
            return type.isEmpty() ? new ClientFrame.Ignored() : JsonInput.bind(json, ClientFrame.class);
        } catch (GarageException e) {
            if (type.equals("prompt")) {
                throw e;
            }
            return new ClientFrame.Ignored();
        }
    }

    static void decode(Spool frame, FileRef.Inline file, OutputStream into) throws IOException {
        try (var parser = STREAMING.createParser(frame.from(file.data()))) {
            parser.nextToken();
            parser.readBinaryValue(Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed(), into);
        } catch (JacksonException e) {
            throw GarageException.invalid("`data` must be standard base64");
        }
    }

    /** Returns the frame as JSON, with each inline file's place in place of its bytes. */
    private byte[] withoutFiles() throws IOException {
        var rest = new ByteArrayOutputStream();
        try (var parser = STREAMING.createParser(frame.from(0));
                var copy = STREAMING.createGenerator(rest)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                return new byte[0];
            }
            for (var token = parser.currentToken(); token != null; token = parser.nextToken()) {
                var place = parser.streamReadContext();
                if (token.isScalarValue() && isFileData(place)) {
                    if (token == JsonToken.VALUE_STRING) {
                        copy.writeNumber(parser.currentTokenLocation().getByteOffset());
                    } else {
                        copy.writeNull(); // Or a number would pass for a place.
                    }
                } else {
                    copy.copyCurrentEvent(parser);
                }
                if (token == JsonToken.VALUE_STRING && place.getNestingDepth() == 1) {
                    type = "type".equals(place.currentName()) ? parser.getString() : type;
                    id = "id".equals(place.currentName()) ? parser.getString() : id;
                }
                if (rest.size() > MAX_OTHER_BYTES) {
                    throw new GarageException(
                            TOO_LARGE,
                            "Apart from inline files, a frame may have at most " + (MAX_OTHER_BYTES >> 20) + " MiB");
                }
                if (place.inRoot()) {
                    break;
                }
            }
            if (parser.nextToken() != null) {
                type = "";
            }
        }
        return rest.toByteArray();
    }

    private static boolean isFileData(TokenStreamContext place) {
        return place.getNestingDepth() == 3
                && "data".equals(place.currentName())
                && "inputs".equals(place.getParent().getParent().currentName());
    }

    private void requireSize() {
        if (frame.size() > MAX_BYTES) {
            throw new GarageException(
                    TOO_LARGE,
                    "A frame may have at most " + (MAX_BYTES >> 20)
                            + " MiB, which holds 75 MiB of files. Send larger ones by url or s3");
        }
    }
}
