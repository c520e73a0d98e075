package garage.server.http;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.StagedFile;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.MultiPart;
import org.eclipse.jetty.io.Content;
import org.jspecify.annotations.Nullable;

/** Streams the file parts of a {@code multipart/form-data} body to where they will stay, with no copy on the way. */
final class MultipartBody extends MultiPart.AbstractPartsListener {
    private static final int MAX_PARTS = 1000;

    private final Function<String, StagedFile> begin;
    private @Nullable StagedFile file;
    private @Nullable GarageException refusal;
    private boolean complete;

    private MultipartBody(Function<String, StagedFile> begin) {
        this.begin = begin;
    }

    /** @param requireRoom is given the body's size as far as it is known, to refuse it */
    static void read(HttpServletRequest request, LongConsumer requireRoom, Function<String, StagedFile> begin)
            throws IOException {
        String type = requireNonNullElse(request.getContentType(), "");
        String boundary = type.toLowerCase(Locale.ROOT).startsWith("multipart/form-data") ? boundary(type) : null;
        if (boundary == null) {
            throw GarageException.invalid("`Content-Type` must be multipart/form-data, with a boundary");
        }
        var body = new MultipartBody(begin);
        var parser = new MultiPart.Parser(boundary, body);
        parser.setMaxParts(MAX_PARTS);
        parser.setPartHeadersMaxLength(8192);
        var buffer = new byte[256 * 1024];
        long total = 0;
        requireRoom.accept(request.getContentLengthLong());
        for (int count = buffer.length; count == buffer.length && body.refusal == null; ) {
            count = request.getInputStream().readNBytes(buffer, 0, buffer.length);
            total += count;
            requireRoom.accept(total);
            parser.parse(Content.Chunk.from(ByteBuffer.wrap(buffer, 0, count), count < buffer.length));
            Threads.giveWay();
        }
        if (body.refusal != null || !body.complete) {
            throw requireNonNullElse(body.refusal, GarageException.invalid("The multipart body ends early"));
        }
    }

    @Override
    public void onPartHeaders() {
        String name = getFileName();
        guarded(() -> file = name == null || name.isEmpty() ? null : begin.apply(decodeFileName(name)));
    }

    /** Reverses the three escapes with which browsers and {@code FormData} write a file's name. */
    private static String decodeFileName(String name) {
        return name.replace("%22", "\"").replace("%0D", "\r").replace("%0A", "\n");
    }

    @Override
    public void onPartContent(Content.Chunk chunk) {
        guarded(() -> {
            if (file != null) {
                file.write(chunk.getByteBuffer());
            }
        });
    }

    @Override
    public void onPart(@Nullable String name, @Nullable String fileName, HttpFields headers) {
        file = null;
    }

    @Override
    public void onComplete() {
        complete = true;
    }

    @Override
    public void onFailure(Throwable failure) {
        refusal = refusal != null
                ? refusal
                : GarageException.invalid(
                        "The multipart body is malformed, ends early or has over " + MAX_PARTS + " parts");
    }

    /** Jetty's parser swallows what a listener throws. */
    private void guarded(Runnable step) {
        try {
            if (refusal == null) {
                step.run();
            }
        } catch (RuntimeException e) {
            refusal = Errors.refusal(e);
        }
    }

    private static @Nullable String boundary(String contentType) {
        try {
            String boundary = MultiPart.extractBoundary(contentType);
            return boundary == null || boundary.isEmpty() ? null : boundary;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }
}
