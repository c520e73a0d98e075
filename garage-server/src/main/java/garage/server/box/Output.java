package garage.server.box;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.GarageException;
import garage.core.files.Handle;
import java.io.IOException;
import java.nio.file.Files;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonSerialize;

/** Where a client finds one of a prompt's outputs. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
sealed interface Output {
    @JsonTypeName("inline")
    record Inline(String name, String mime, Content data) implements Output {}

    @JsonTypeName("server")
    record Server(String name, String mime, long size, String id, String url) implements Output {}

    @JsonTypeName("s3")
    @JsonInclude(NON_NULL)
    record S3(
            String name,
            String mime,
            String bucket,
            String key,
            @Nullable String region) implements Output {}

    /** A file's bytes, which are read only as the frame is written. */
    @JsonSerialize(using = AsBase64.class)
    record Content(Supplier<Handle> opener, String name, int size) {}

    final class AsBase64 extends ValueSerializer<Content> {
        @Override
        public void serialize(Content content, JsonGenerator json, SerializationContext context) {
            try (var file = content.opener().get();
                    var in = Files.newInputStream(file.path())) {
                json.writeBinary(in, content.size());
            } catch (IOException | JacksonException e) {
                throw GarageException.invalid(
                        "The output " + content.name() + " changed while it was read, or the server's disk is full");
            }
        }
    }
}
