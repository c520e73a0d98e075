package garage.core.session;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** @param prompt the start of the message that followed it; null for the state that a rewind left */
@JsonNaming(SnakeCaseStrategy.class)
public record Checkpoint(
        String id, Instant createdAt, @Nullable String prompt) {}
