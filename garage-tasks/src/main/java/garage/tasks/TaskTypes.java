package garage.tasks;

import static garage.core.ErrorCode.BAD_REQUEST;

import garage.core.Json;
import garage.core.Secret;
import garage.core.agent.Agents;
import garage.core.agent.Duty;
import garage.core.session.Turn;
import garage.core.workspace.Setup;
import garage.templates.Catalog;
import garage.templates.Template;
import garage.templates.provision.Grants;
import garage.templates.provision.Params;
import garage.templates.provision.Provisioner;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A namespace's templates, as kinds of task. {@code managed} are the operator's params, which override a caller's. */
public record TaskTypes(
        Catalog catalog,
        Provisioner provisioner,
        Supplier<Grants> grants,
        Map<String, Secret> managed,
        Agents agents,
        String filesDir)
        implements TaskKind {
    private static final int LOOKUPS_AFTER_RESTART = 30;
    private static final Duration LOOKUP_PAUSE = Duration.ofSeconds(5);

    public record Type(String name, @Nullable String description, List<Template.Param> inputs) {}

    public List<Type> list() {
        return catalog.list().templates().stream()
                .map(entry -> {
                    var taken = Params.managedFor(entry, grants.get(), managed);
                    return new Type(
                            entry.name(),
                            entry.template().description(),
                            Json.orNone(entry.template().params()).stream()
                                    .filter(param -> !taken.containsKey(param.name()))
                                    .map(Template.Param::shown)
                                    .toList());
                })
                .toList();
    }

    @Override
    public Admitted admit(String id, Submission submission) {
        return new Admitted(
                catalog.get(submission.type(), BAD_REQUEST, BAD_REQUEST).contract(), null);
    }

    /** After a restart, the type's registry may be starting up too. */
    @Override
    public @Nullable Setup setup(TaskRecord task, Submission submission, boolean afterRestart)
            throws InterruptedException {
        for (int tries = 1;
                afterRestart
                        && tries < LOOKUPS_AFTER_RESTART
                        && catalog.layers().stream()
                                .allMatch(layer -> layer.find(task.type()).isEmpty());
                tries++) {
            Thread.sleep(LOOKUP_PAUSE);
        }
        return provisioner.setup(
                catalog.get(task.type(), BAD_REQUEST, BAD_REQUEST),
                new Params(submission.params(), submission.byAdmin(), managed));
    }

    @Override
    public void run(TaskRecord task, Turn turn) throws InterruptedException {
        agents.run(turn, turn.agent().isMain() ? new Worker(turn, task.contract(), filesDir) : Duty.NONE);
    }

    @Override
    public String toString() {
        return "TaskTypes with " + managed.keySet();
    }
}
