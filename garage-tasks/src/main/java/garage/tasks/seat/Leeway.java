package garage.tasks.seat;

import garage.core.GarageException;
import garage.tasks.delegation.Terms;
import java.util.List;
import java.util.Optional;

/**
 * A worker's envelope. Pushing, posting and spending cannot be put in one.
 *
 * @param deny the starts of commands that are refused
 */
public record Leeway(Write write, boolean network, boolean commit, List<String> deny) {
    public enum Write {
        NONE,
        WORKTREE
    }

    public enum Extra {
        NETWORK,
        COMMIT
    }

    public Leeway {
        if (deny.size() > 40 || !deny.stream().allMatch(start -> start.matches("\\S.{0,99}"))) {
            throw GarageException.invalid("`deny` may have 40 starts of commands, of 1 to 100 characters each");
        }
    }

    Leeway given(Role role, List<Extra> extras) {
        return new Leeway(
                role == Role.BUILDER ? write : Write.NONE,
                network || extras.contains(Extra.NETWORK),
                role == Role.BUILDER && (commit || extras.contains(Extra.COMMIT)),
                deny);
    }

    /** What it has that the ceiling does not allow, if anything. */
    Optional<String> beyond(Leeway ceiling) {
        return Optional.ofNullable(
                write.compareTo(ceiling.write) > 0
                        ? "write"
                        : network && !ceiling.network
                                ? "network"
                                : commit && !ceiling.commit
                                        ? "commit"
                                        : deny.containsAll(ceiling.deny) ? null : "deny");
    }

    Terms terms(String project, List<String> standby) {
        return new Terms(project, write == Write.NONE, network, commit, deny, standby);
    }
}
