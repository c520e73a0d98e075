package garage.templates.provision;

import static java.util.stream.Collectors.joining;

import garage.core.Json;
import garage.core.Secret;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.workspace.Setup;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A template's steps, to be run on a checkout that the caller provides. */
public final class SetupSteps {
    private final Plan plan;
    private final StepRunner runner;

    SetupSteps(Plan plan, StepRunner runner) {
        this.plan = plan;
        this.runner = runner;
    }

    public boolean isEmpty() {
        return plan.actions().isEmpty();
    }

    /** What the template gives to the commands that run after its steps. */
    public Envelope getEnvelope() {
        return plan.envelope();
    }

    /** The template's {@code setup_network}. */
    public Network getNetwork() {
        return plan.setupNetwork();
    }

    /** Returns a text that changes when the template, its params or the sources that it copies and clones change. */
    public String resolveIdentity() throws InterruptedException {
        return runner.resolveIdentity();
    }

    /** Throws a {@link GarageException} that names the step that failed. */
    public void runSteps(Sandbox sandbox, Consumer<Setup.Progress> progress, Consumer<byte[]> outputListener)
            throws InterruptedException {
        runner.runSteps(sandbox, progress, UnaryOperator.identity(), outputListener);
    }

    /** For files that an agent wrote. The steps get placeholders for their secrets; see {@link SecretInjector}. */
    public void runStepsWithPlaceholders(Sandbox sandbox, Consumer<byte[]> outputListener) throws InterruptedException {
        runner.runSteps(
                sandbox,
                _ -> {},
                value -> Json.orNone(plan.envelope().secrets()).contains(Secret.of(value))
                        ? replaceSecret(sandbox, value)
                        : value,
                outputListener);
    }

    /** Of a URL only the user information is replaced, so that it still names its host. */
    private static String replaceSecret(Sandbox sandbox, String value) {
        if (!value.startsWith("https://") && !value.startsWith("http://")) {
            return sandbox.createSecretPlaceholder(Secret.of(value));
        }
        int authorityStart = value.indexOf("//") + 2;
        int authorityEnd = (value + "/").indexOf('/', authorityStart);
        int userInfoEnd = value.lastIndexOf('@', authorityEnd);
        if (userInfoEnd < 0) {
            return value;
        }
        return value.substring(0, authorityStart)
                + Stream.of(value.substring(authorityStart, userInfoEnd).split(":", 2))
                        .map(part -> sandbox.createSecretPlaceholder(Secret.of(part)))
                        .collect(joining(":"))
                + value.substring(userInfoEnd);
    }
}
