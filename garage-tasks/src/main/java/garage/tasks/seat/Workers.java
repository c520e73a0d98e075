package garage.tasks.seat;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Secret;
import garage.core.Text;
import garage.core.net.Network;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.store.Sql;
import garage.core.tool.About;
import garage.tasks.Submission;
import garage.tasks.delegation.Delegations;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts, prompts and stops a project's agents. A worker is a delegation, on the terms that the policy gives its role. */
public record Workers(Project project) {
    @About("Start a worker on a private copy of the project. It does not wait; its report wakes you.")
    public record Start(
            @About("Short and unique, such as fix-rounding") String name,

            @About("A scout only reads; a verifier reads another worker's patch")
            Role role,

            @About("All that it needs to know") String task,

            @About("The queue item to claim for it") @Nullable
            String item,

            @About("For a verifier: whose patch") @Nullable String of,
            @About("One of the role's chain") @Nullable String profile,
            @About("Beyond the default envelope") @Nullable List<Leeway.Extra> allow) {
        public Start {
            if (!name.matches("[A-Za-z0-9][\\w-]{0,63}")) {
                throw GarageException.invalid("`name` must be 1 to 64 letters, digits, - and _");
            }
            task = Text.required("task", task, 7000);
            if ((role == Role.VERIFIER) != (of != null)) {
                throw GarageException.invalid(
                        "`of` names the worker whose patch a verifier reads, and is for that role alone");
            }
        }
    }

    /** @param answer its last words */
    public record Reading(Field.Row agent, @Nullable String answer, Delegations.@Nullable Ending ending) {}

    public Field.Row start(Start start, Actor actor) throws InterruptedException {
        var services = project.services();
        var policy = project.policy();
        var envelope = policy.workerDefault().given(start.role(), Json.orNone(start.allow()));
        requireWithin(policy, envelope);
        var choice = services.policies().choose(policy, Json.name(start.role()));
        if (choice.isStuck()) {
            project.raise(new Desk.Asked(
                    "No profile of the " + choice.role() + "'s chain is ready, so no such worker can start",
                    "Give one of them a key, or change the policy",
                    null,
                    null));
        }
        var profiles = choice.order(start.profile()).stream()
                .limit(1L + policy.limits().maxRetries())
                .toList();
        var hand = new Hand(
                start.name(),
                Ids.fresh("task_"),
                start.role(),
                envelope,
                profiles.isEmpty() ? null : profiles.getFirst(),
                choice.because(),
                !actor.person(),
                0,
                0);
        claiming(start, policy, actor); // So that a refusal does not wait for the files to be copied.
        var submission = new Submission(
                Delegations.TYPE,
                prompt(start),
                Secret.wrapValues(params(start, hand, policy)),
                PermissionMode.BYPASS,
                null,
                null,
                false,
                false);
        var admitted = services.delegations()
                .admit(
                        hand.id(),
                        submission,
                        envelope.terms(project.id(), profiles.stream().skip(1).toList()));
        synchronized (project) {
            project.hear(); // A worker of the same name is not replaced unheard.
            services.tasks()
                    .submitOnce(
                            hand.id(),
                            submission,
                            () -> admitted,
                            claiming(start, policy, actor)
                                    .andThen(project.field().saving(hand)));
        }
        project.stir();
        return project.field().row(hand).orElseThrow();
    }

    /** A worker goes on with the model and the envelope that it has. */
    public Field.Row prompt(String name, String text, Actor actor) {
        String words = Text.required("text", text, 20_000);
        var message = actor.person()
                ? Command.Send.relayed(words, 0)
                : Command.Send.relayed("[From the project's seat, not from the user]\n" + words, 1);
        synchronized (project) {
            project.hear();
            var hand = owned(name, actor);
            var policy = project.policy();
            if (project.field().isRunning(hand)) {
                throw new GarageException(CONFLICT, name + " is at work, and can be stopped but not steered");
            }
            if (hand.envelope() != null) {
                requireWithin(policy, hand.envelope());
                requireRoom(policy);
                project.services().delegations().requireContinuable(hand.id());
                project.services().tasks().worker(hand.id(), CONFLICT);
            }
            project.services().sessions().get(hand.id()).send(message, null);
            return project.field().row(hand).orElseThrow();
        }
    }

    public Reading read(String name, Actor actor) {
        var hand = owned(name, actor);
        var row = project.field().row(hand).orElseThrow(() -> new GarageException(NOT_FOUND, name + " is gone"));
        return new Reading(
                row,
                project.services()
                        .sessions()
                        .find(hand.id())
                        .flatMap(session -> session.standing().answer())
                        .map(text -> Text.ends(text, 8000))
                        .orElse(null),
                hand.role() == null
                        ? null
                        : project.services().delegations().ending(hand.id()).orElse(null));
    }

    /** With all its processes. */
    public Reading stop(String name, Actor actor) {
        var hand = owned(name, actor);
        if (hand.role() == null) {
            project.services().sessions().get(hand.id()).execute(new Command.Abort());
        } else {
            project.services().tasks().cancel(hand.id());
        }
        return read(name, actor);
    }

    /** Makes it the seat's to act on. */
    public Field.Row own(String name) {
        synchronized (project) {
            var hand = other(name).enlisted();
            project.services().documents().write(project.field().saving(hand));
            return project.field().row(hand).orElseThrow(() -> new GarageException(NOT_FOUND, name + " is gone"));
        }
    }

    Hand owned(String name, Actor actor) {
        var hand = other(name);
        if (!actor.person() && !hand.owned()) {
            throw new GarageException(FORBIDDEN, name + " is not yours; own_agent enlists it");
        }
        return hand;
    }

    private Hand other(String name) {
        var hand = project.field().get(name);
        if (project.seat().filter(seat -> seat.sessionId().equals(hand.id())).isPresent()) {
            throw new GarageException(FORBIDDEN, "Nobody acts on a seat as on a worker");
        }
        return hand;
    }

    /** Refuses what the project as it stands has no room for, and returns the SQL of the claim. */
    private Consumer<Sql> claiming(Start start, Policy policy, Actor actor) {
        for (var namesake : project.field().hands()) {
            if (namesake.name().equals(start.name())) {
                owned(start.name(), actor);
                if (project.field().isRunning(namesake)
                        || project.backlog().list().stream().anyMatch(item -> item.isHeldBy(start.name()))) {
                    throw new GarageException(CONFLICT, start.name() + " is still at work, or holds an item");
                }
            }
        }
        requireRoom(policy);
        return start.item() == null
                ? _ -> {}
                : project.backlog().saving(project.backlog().get(start.item()).claimed(start.name(), project.now()));
    }

    private void requireRoom(Policy policy) {
        if (project.field().hands().stream()
                        .filter(hand -> hand.role() != null && project.field().isRunning(hand))
                        .count()
                >= policy.limits().maxWorkers()) {
            throw new GarageException(
                    LIMIT_EXCEEDED, "The policy allows " + policy.limits().maxWorkers() + " workers at once");
        }
    }

    private static void requireWithin(Policy policy, Leeway envelope) {
        envelope.beyond(policy.ceiling()).ifPresent(field -> {
            throw new GarageException(FORBIDDEN, "The policy's ceiling does not allow this worker's `" + field + "`");
        });
    }

    private String prompt(Start start) {
        var item = Optional.ofNullable(start.item()).map(project.backlog()::get);
        return start.task()
                + item.map(claimed ->
                                "\n\n# The item\n" + claimed.title() + "\n" + requireNonNullElse(claimed.detail(), ""))
                        .orElse("")
                + item.map(Item::proofCommand)
                        .map(command -> "\nIt is done when this passes: " + command)
                        .orElse("")
                + "\n\n# The project's brief\n" + project.desk().paper(Desk.Paper.BRIEF);
    }

    private Map<String, String> params(Start start, Hand hand, Policy policy) throws InterruptedException {
        var checkout = policy.checkout();
        var params = new HashMap<String, String>();
        BiConsumer<String, @Nullable String> put = (name, value) -> params.compute(name, (_, _) -> value);
        put.accept(
                "timeout_minutes",
                BigDecimal.valueOf(policy.limits().turnMinutes()).toPlainString());
        put.accept("profile", hand.profile());
        if (start.of() != null) {
            params.putAll(Map.of(
                    "mode",
                    "review",
                    "review_task_id",
                    project.field().get(start.of()).id()));
            return params;
        }
        put.accept("repo", checkout.repo());
        put.accept(
                "bundle",
                checkout.repo() != null ? null : project.services().premises().bundle(project.workspace()));
        put.accept("template", checkout.template());
        // A detected set-up would run the project's install scripts with a network that the project does not have.
        boolean isOffline = checkout.repo() == null
                && checkout.template() == null
                && !project.services()
                        .premises()
                        .workspaces()
                        .envelope(project.workspace())
                        .network()
                        .equals(Network.PUBLIC);
        put.accept("setup_command", checkout.setupCommand() == null && isOffline ? "none" : checkout.setupCommand());
        put.accept(
                "allow_test_changes",
                start.item() == null
                        ? null
                        : String.valueOf(Boolean.TRUE.equals(
                                project.backlog().get(start.item()).allowTestChanges())));
        put.accept("test_command", checkout.testCommand());
        return params;
    }
}
