package garage.tasks.seat;

import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.FORBIDDEN;

import garage.core.GarageException;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.model.NamespaceModels;
import garage.core.store.Documents;
import garage.core.usage.Allowance;
import garage.tasks.delegation.Repos;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A namespace's policies, and what they would start now. A project's own replaces the namespace's whole. */
public record Policies(Documents documents, NamespaceModels models, Repos repos, Allowance allowance, Clock clock) {
    private static final Documents.Kind<Policy> KIND = new Documents.Kind<>("policy", Policy.class);

    /** The ceiling of the policy that an admin last set. It outlasts other callers' changes, and bounds them. */
    private static final Documents.Kind<Leeway> ADMIN_CEILING = new Documents.Kind<>("admin_ceiling", Leeway.class);

    /**
     * @param ready the chain's profiles that have a model to run on, in order
     * @param chain empty for the namespace's model
     */
    public record Choice(String role, List<String> chain, List<String> ready, boolean ask, String because) {
        boolean isStuck() {
            return ready.isEmpty() && !chain.isEmpty();
        }

        /** The profile to start on, and then those to fall back on. A profile that was asked for has none. */
        List<String> order(@Nullable String asked) {
            if (asked != null ? !ready.contains(asked) : ask || isStuck()) {
                throw new GarageException(
                        isStuck() ? CONFLICT : BAD_REQUEST,
                        chain.isEmpty()
                                ? "The policy gives the " + role + " no profiles to choose from"
                                : "`profile` must be a ready one of the " + role + "'s chain, which is "
                                        + String.join(", ", chain) + ". Ready now: "
                                        + (ready.isEmpty() ? "none" : String.join(", ", ready)));
            }
            return asked == null ? ready : ask ? List.of(asked) : ready.subList(ready.indexOf(asked), ready.size());
        }
    }

    /** @param project or {@link Projects#ALL} */
    public Policy of(String project) {
        return documents
                .find(KIND, project, "")
                .or(() -> documents.find(KIND, Projects.ALL, ""))
                .orElse(Policy.STANDARD);
    }

    public Policy set(String project, Policy policy, Actor actor) {
        requireWithinAdminCeiling(project, policy, actor);
        policy.profiles().forEach(models::requireProfile);
        Optional.ofNullable(policy.checkout().repo()).ifPresent(name -> repos.get(name, BAD_REQUEST));
        documents.write(
                documents.saving(KIND, project, "", policy),
                actor.admin() ? documents.saving(ADMIN_CEILING, project, "", policy.ceiling()) : _ -> {});
        return policy;
    }

    public void unset(String project, Actor actor) {
        requireWithinAdminCeiling(project, project.equals(Projects.ALL) ? Policy.STANDARD : of(Projects.ALL), actor);
        documents.write(
                documents.deleting(KIND, project, ""),
                actor.admin() ? documents.deleting(ADMIN_CEILING, project, "") : _ -> {});
    }

    public List<Choice> state(String project) {
        var policy = of(project);
        return Policy.roles().stream().map(role -> choose(policy, role)).toList();
    }

    Choice choose(Policy policy, String role) {
        var applying =
                policy.chainOf(role, clock.instant(), allowance.spending().percentLeft());
        var chain = applying.chain();
        var profiles = chain == null ? List.<String>of() : chain.value();
        return new Choice(
                role,
                profiles,
                profiles.stream().filter(this::isReady).toList(),
                chain != null && Boolean.TRUE.equals(chain.ask()),
                applying.because());
    }

    private void requireWithinAdminCeiling(String project, Policy policy, Actor actor) {
        documents
                .find(ADMIN_CEILING, project, "")
                .or(() -> documents.find(ADMIN_CEILING, Projects.ALL, ""))
                .filter(_ -> !actor.admin())
                .flatMap(policy.ceiling()::beyond)
                .ifPresent(field -> {
                    throw new GarageException(
                            FORBIDDEN, "An admin set `ceiling." + field + "`, and only an admin can loosen it");
                });
    }

    private boolean isReady(String profile) {
        try {
            models.resolve(ModelChoice.ofProfile(profile), null);
            return true;
        } catch (ModelException e) {
            return false;
        }
    }
}
