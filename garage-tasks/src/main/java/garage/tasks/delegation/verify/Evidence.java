package garage.tasks.delegation.verify;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * What the tests showed. It is stored, and part of the task's result. The counts are the patched run's, and null if its
 * output was not recognised. Each list holds at most {@link #MAX_NAMES} names, in order.
 *
 * @param fixed failed at baseline, and pass now
 * @param broken fail now, and did not at baseline
 * @param removed ran at baseline, and no longer do
 */
@JsonNaming(SnakeCaseStrategy.class)
@JsonInclude(JsonInclude.Include.ALWAYS)
public record Evidence(
        @Nullable Integer executed,
        @Nullable Integer passed,
        @Nullable Integer failed,
        @Nullable Integer skipped,
        List<String> fixed,
        List<String> broken,
        List<String> alreadyFailing,
        List<String> removed,
        List<String> added) {
    static final int MAX_NAMES = 100;
}
