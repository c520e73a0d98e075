package garage.tasks.delegation;

import static garage.core.ErrorCode.BAD_REQUEST;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Secret;
import garage.core.model.NamespaceModels;
import garage.tasks.Submission;
import garage.tasks.TextParams;
import garage.tasks.delegation.verify.VerificationOptions;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a caller's params into a work order, or refuses them with the choices. */
record Admission(Checkouts checkouts, NamespaceModels models, Function<String, WorkOrder> reviewable) {
    private static final int MAX_PROMPT = 20_000;
    private static final int MAX_ATTEMPTS = 8;

    WorkOrder admit(Submission submission, Terms terms) throws InterruptedException {
        if (submission.prompt().length() > MAX_PROMPT || submission.deferred()) {
            throw GarageException.invalid("A delegation's `prompt` may have at most " + MAX_PROMPT
                    + " characters, and it cannot be deferred");
        }
        var params = DelegationParams.of(Secret.revealValues(submission.params()));
        var reviewed = params.reviewTaskId() == null ? null : reviewable.apply(params.reviewTaskId());
        if (reviewed != null
                && params.repo() != null
                && !params.repo().equals(reviewed.source().repo())) {
            throw GarageException.invalid("`review_task_id` names a task of another repo");
        }
        var source = reviewed != null ? reviewed.source() : source(params);
        var repo = source.repo() == null ? null : checkouts.repos().get(source.repo(), BAD_REQUEST);
        var profiles = profiles(params, repo);
        String escalateTo = params.escalateTo() != null
                ? params.escalateTo()
                : TextParams.flag("escalate", params.escalate()) ? escalation(repo) : null;
        Stream.concat(profiles.stream(), Stream.ofNullable(escalateTo)).forEach(this::requireProfile);
        return new WorkOrder(
                source,
                reviewed != null && params.testCommand() == null ? reviewed.tests() : tests(params, repo),
                requireNonNullElse(params.mode(), WorkOrder.Mode.IMPLEMENT),
                params.reviewTaskId(),
                profiles,
                TextParams.count(
                        "attempts",
                        params.attempts(),
                        Math.clamp(profiles.size(), 1, MAX_ATTEMPTS),
                        1,
                        reviewed == null ? MAX_ATTEMPTS : 1),
                new WorkOrder.Persistence(
                        TextParams.millis("timeout_minutes", params.timeoutMinutes(), 30),
                        TextParams.millis("stall_minutes", params.stallMinutes(), 15),
                        TextParams.count("auto_fix_rounds", params.autoFixRounds(), 0, 0, 3),
                        escalateTo,
                        TextParams.flag("auto_review", params.autoReview())),
                terms,
                null,
                false);
    }

    private void requireProfile(String id) {
        try {
            models.requireProfile(id);
        } catch (GarageException e) {
            throw GarageException.invalid(e.getMessage() + ". GET /models/profiles lists the choices");
        }
    }

    private WorkOrder.Source source(DelegationParams params) throws InterruptedException {
        boolean allowInstalls = TextParams.flag("allow_installs", params.allowInstalls());
        if (params.bundle() != null) {
            if (params.baseRef() != null) {
                throw GarageException.invalid("A `bundle` has one commit, so it takes no `base_ref`");
            }
            return new WorkOrder.Source(
                    null,
                    params.bundle(),
                    "HEAD",
                    checkouts.bundles().get(params.bundle()).commit(),
                    params.template(),
                    params.setupCommand(),
                    params.template() == null && params.setupCommand() == null,
                    allowInstalls);
        }
        var repo = checkouts.repos().get(requireNonNullElse(params.repo(), ""), BAD_REQUEST);
        // Either could change what the admin's test command does, and would run with the network on.
        if ((params.setupCommand() != null && !params.setupCommand().equals(WorkOrder.Source.NO_SETUP))
                || (params.template() != null && !params.template().equals(repo.template()))) {
            throw GarageException.invalid(
                    "`setup_command` and `template` are for bundles; a registered repo has its own `template`");
        }
        return new WorkOrder.Source(
                repo.name(),
                null,
                requireNonNullElse(params.baseRef(), requireNonNullElse(repo.defaultBase(), "HEAD")),
                checkouts.repos().resolve(repo, params.baseRef()),
                repo.template(),
                null,
                repo.template() == null && params.setupCommand() == null,
                allowInstalls);
    }

    private static WorkOrder.Tests tests(DelegationParams params, @Nullable Repo repo) {
        if (repo != null && params.testCommand() != null) {
            repo.requireAllowed(params.testCommand());
        }
        String usual = repo == null ? null : repo.testCommand();
        return new WorkOrder.Tests(
                params.testCommand() != null ? params.testCommand() : usual,
                params.testCommand() != null ? "task" : usual != null ? "repo_default" : "auto_detected",
                repo != null && Boolean.TRUE.equals(repo.testNetwork()),
                TextParams.millis("test_timeout_minutes", params.testTimeoutMinutes(), (int)
                        VerificationOptions.DEFAULT.timeout().toMinutes()),
                params.baseline() == null || TextParams.flag("baseline", params.baseline()),
                TextParams.flag("allow_test_changes", params.allowTestChanges()),
                params.knownFailures());
    }

    private static List<String> profiles(DelegationParams params, @Nullable Repo repo) {
        if (params.size() != null && !params.size().matches("small|medium|large")) {
            throw GarageException.invalid("`size` must be one of small, medium, large");
        }
        if (params.profiles() != null) {
            return Stream.of(params.profiles().split(",", -1))
                    .map(String::strip)
                    .toList();
        }
        String routed = repo == null || repo.routing() == null || params.size() == null
                ? null
                : repo.routing().get(params.size());
        String profile = params.profile() != null ? params.profile() : routed;
        return profile == null ? List.of() : List.of(profile);
    }

    private static String escalation(@Nullable Repo repo) {
        if (repo == null || repo.escalateTo() == null) {
            throw GarageException.invalid("`escalate` needs a profile in `escalate_to`, here or on the repo");
        }
        return repo.escalateTo();
    }
}
