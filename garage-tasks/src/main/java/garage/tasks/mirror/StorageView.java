package garage.tasks.mirror;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** The storage settings as an admin may see them: all but the secret. */
@JsonNaming(SnakeCaseStrategy.class)
public record StorageView(
        boolean enabled,
        @Nullable String endpoint,
        @Nullable String bucket,
        @Nullable String prefix,
        @Nullable String region,
        @Nullable String accessKeyId,
        boolean hasSecret) {}
