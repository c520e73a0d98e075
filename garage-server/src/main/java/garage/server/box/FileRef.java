package garage.server.box;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.Secret;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where one of a prompt's inputs is. Its own {@code name} and {@code mime} say nothing that a box uses. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind", defaultImpl = FileRef.Other.class)
sealed interface FileRef {
    /** @param data where the base64 starts in the frame, which {@link FrameReader} puts in its place */
    @JsonTypeName("inline")
    record Inline(long data) implements FileRef {}

    @JsonTypeName("url")
    record Url(String url, @Nullable Map<String, Secret> headers) implements FileRef {}

    @JsonTypeName("server")
    record Server(String id) implements FileRef {}

    @JsonTypeName("s3")
    record S3(String bucket, String key) implements FileRef {}

    record Other() implements FileRef {}
}
