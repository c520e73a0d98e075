package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who an agent is: one of a session's roster, or a helper that lasts for a turn.
 *
 * @param persona added to its instructions
 * @param tools null for all
 */
@JsonInclude(NON_NULL)
public record AgentSpec(
        String id,
        String label,
        String role,
        @Nullable String persona,
        @Nullable List<String> tools) {
    public static final AgentSpec MAIN = new AgentSpec("main", "glorp", "general", null, null);

    public boolean isMain() {
        return id.equals(MAIN.id);
    }
}
