package garage.tasks.delegation;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a worker is allowed beyond, or short of, the usual.
 *
 * @param project the workspace whose rules it works under
 * @param deny the starts of commands that it may not run
 * @param standby the profiles to try, in order, if its own will not begin
 */
public record Terms(
        @Nullable String project,
        boolean readOnly,
        boolean network,
        boolean commit,
        List<String> deny,
        List<String> standby) {
    static final Terms USUAL = new Terms(null, false, false, false, List.of(), List.of());

    /** Only a project's policy can forbid them. */
    boolean allowsCommits() {
        return commit || project == null;
    }
}
