package garage.templates.provision;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Redactor;
import garage.core.Secret;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.net.Network;
import garage.core.sandbox.CommandResult;
import garage.core.sandbox.Sandbox;
import garage.core.usage.Allowance;
import garage.core.workspace.Setup;
import garage.templates.git.Access;
import garage.templates.git.Clones;
import garage.templates.git.Remote;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Runs the actions of one {@link Plan}. */
record StepRunner(Provisioner.Shared shared, Allowance allowance, Semaphore permits, Plan plan, Redactor redactor) {
    private static final int QUOTED_CHARS = 500;

    /** Returns the plan's identity, with the current version of each source that it clones or copies. */
    String resolveIdentity() throws InterruptedException {
        var identity = new StringBuilder(requireNonNull(plan.identity()));
        for (var action : plan.actions()) {
            try {
                identity.append('\n').append(resolveVersion(action));
            } catch (GarageException e) {
                throw createStepError(action, e);
            }
        }
        return identity.toString();
    }

    /** @param mapValue is applied to each value that a placeholder puts into a shell step */
    void runSteps(
            Sandbox sandbox,
            Consumer<Setup.Progress> progress,
            UnaryOperator<String> mapValue,
            Consumer<byte[]> outputListener)
            throws InterruptedException {
        permits.acquire();
        try {
            int step = 0;
            for (var action : plan.actions()) {
                progress.accept(new Setup.Progress(++step, plan.actions().size(), action.label(), Setup.State.STARTED));
                try {
                    perform(action, sandbox, mapValue, outputListener);
                } catch (GarageException e) {
                    throw createStepError(action, e);
                }
                progress.accept(new Setup.Progress(step, plan.actions().size(), action.label(), Setup.State.FINISHED));
            }
        } finally {
            permits.release();
        }
    }

    static Remote toRemote(Provisioner.Shared shared, Action.Clone clone) {
        var guarded = shared.http().confinedTo(Network.PUBLIC);
        return new Remote(
                clone.url(),
                clone.ref(),
                clone.depth(),
                clone.submodules(),
                new Access(
                        clone.trusted() ? shared.http() : guarded,
                        guarded,
                        clone.trusted(),
                        clone.minted() ? Secret.of(shared.tokens().tokenFor(clone.url())) : null));
    }

    private void perform(
            Action action, Sandbox sandbox, UnaryOperator<String> mapValue, Consumer<byte[]> outputListener)
            throws InterruptedException {
        var files = sandbox.files();
        switch (action) {
            case Action.Clone clone -> clone(clone, files);
            case Action.Run run -> runScript(run.script(), sandbox, mapValue, outputListener);
            case Action.Copy copy ->
                Threads.offload(() -> {
                    if (files.root().startsWith(copy.source().root().resolve(copy.from()))) {
                        throw GarageException.invalid("The source holds the workspace");
                    }
                    files.copyIn(copy.source(), copy.from(), copy.to());
                    return copy;
                });
            case Action.Write write ->
                write.files().forEach((path, text) -> files.write(path, text.getBytes(UTF_8), null));
            case Action.Instruct instruct ->
                files.write(
                        files.stat("GLORP.md").isPresent() ? "GLORP.override.md" : "GLORP.md",
                        instruct.text().getBytes(UTF_8),
                        null);
        }
    }

    /** By way of a folder that no command can touch while JGit works in it. */
    private void clone(Action.Clone clone, Folder workspace) throws InterruptedException {
        var staging = shared.root().stage(allowance.getNamespace());
        try {
            Clones.into(staging.root(), toRemote(shared, clone), shared.maxCloneBytes(), plan.stepLimit());
            Threads.offload(() -> {
                workspace.moveIn(staging, clone.dest());
                return clone;
            });
        } finally {
            shared.root().discard(staging.root());
        }
    }

    private void runScript(
            ShellScript script, Sandbox sandbox, UnaryOperator<String> mapValue, Consumer<byte[]> outputListener)
            throws InterruptedException {
        CommandResult result;
        try (var _ = allowance.permit()) {
            result = sandbox.run(
                    "exec sh -c \"$GARAGE_STEP\"", buildVariables(script, mapValue), plan.stepLimit(), outputListener);
        }
        if (!result.succeeded()) {
            // Scrubbed before it is cut, or half a secret could be left.
            String output = redactor.scrub((result.stderr().isBlank() ? result.stdout() : result.stderr()).strip());
            throw GarageException.invalid((result.stoppedBecause() == null
                            ? "Exit code " + result.exitCode()
                            : "It was killed: " + result.stoppedBecause())
                    + (output.isEmpty() ? "" : "\n" + Text.tail(output, QUOTED_CHARS)));
        }
    }

    private Map<String, String> buildVariables(ShellScript script, UnaryOperator<String> mapValue) {
        // The step may print the token that it is given.
        plan.envelope()
                .tokenRepos()
                .forEach(repo -> redactor.add(shared.tokens().tokenFor(repo)));
        var variables = new HashMap<>(script.variables());
        variables.replaceAll((_, value) -> mapValue.apply(value));
        variables.put("GARAGE_STEP", script.text());
        return variables;
    }

    /** What an action would bring in from outside, were it run now. */
    private String resolveVersion(Action action) throws InterruptedException {
        return switch (action) {
            case Action.Clone clone -> Clones.resolve(toRemote(shared, clone));
            case Action.Copy copy ->
                Threads.offload(() -> {
                    var top = copy.source().stat(copy.from());
                    var listing = new StringBuilder(top.toString());
                    if (top.filter(stat -> stat.kind() == FileKind.FOLDER).isPresent()) {
                        copy.source()
                                .walk(
                                        copy.from(),
                                        (path, stat) -> listing.append(path).append(stat));
                    }
                    return Ids.sha256(listing.toString());
                });
            case Action.Run _, Action.Write _, Action.Instruct _ -> "";
        };
    }

    private GarageException createStepError(Action action, GarageException cause) {
        return GarageException.invalid("At `" + action.label() + "`: "
                + (action instanceof Action.Run ? cause.getMessage() : redactor.scrub(cause.getMessage())));
    }
}
