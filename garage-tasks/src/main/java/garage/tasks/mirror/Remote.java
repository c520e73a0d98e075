package garage.tasks.mirror;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** How a session's mirror is doing, as a listing of its files tells it. */
@JsonNaming(SnakeCaseStrategy.class)
public record Remote(
        boolean enabled,
        @Nullable Instant lastSyncAt,
        @Nullable String error) {}
