package garage.server.doctor;

import static java.util.Objects.requireNonNull;

import garage.auth.Namespace;
import garage.core.model.Briefing;
import garage.core.model.Conversation;
import garage.core.model.Failure;
import garage.core.model.Message;
import garage.core.model.Model;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.model.ModelInfo;
import garage.core.model.Models;
import garage.core.model.NamespaceModels;
import garage.core.model.Prompt;
import garage.core.model.ToolSpec;
import garage.core.store.Vault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/** Finds the models that sessions can run on and, if asked, has each make one tool call. */
final class ModelChecks {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final int AT_ONCE = 4;
    private static final ToolSpec PING = new ToolSpec(
            "ping",
            "Shows that tools can be called.",
            "{\"type\":\"object\",\"properties\":{\"word\":{\"type\":\"string\"}},\"required\":[\"word\"]}");

    private final Models models;
    private final Consumer<Finding> report;
    private final Map<String, Model> usable = new LinkedHashMap<>();
    private final List<String> unusable = new ArrayList<>();
    private @Nullable NamespaceModels inherited;

    ModelChecks(Models models, Consumer<Finding> report) {
        this.models = models;
        this.report = report;
    }

    /** A profile that is only inherited is left to the default namespace, which must be added first. */
    @SuppressWarnings("ReferenceEquality") // A tenant's own may be equal to one of those, and have another key.
    void add(Namespace namespace, Vault vault) {
        var above = inherited;
        var own = models.of(vault, above == null ? null : () -> above);
        if (namespace.isDefault()) {
            inherited = own;
        }
        for (var profile : own.profiles().list()) {
            if (above == null || above.profiles().list().stream().noneMatch(theirs -> theirs == profile)) {
                String name = namespace.id() + "/" + profile.id();
                try {
                    usable.put(name, own.resolve(ModelChoice.ofProfile(profile.id()), null));
                } catch (ModelException e) {
                    report.accept(Finding.warn(
                            "models",
                            name + ": " + e.failure().message(),
                            e.failure().hint()));
                    unusable.add(name);
                }
            }
        }
    }

    void run(boolean call) {
        int profiles = usable.size();
        try {
            var model = models.resolve(ModelChoice.DEFAULT, null);
            usable.put(model.info().label(), model);
            report.accept(
                    Finding.ok("models", model.info().label() + " from the environment; stored profiles: " + profiles));
        } catch (ModelException e) {
            report.accept(
                    profiles > 0
                            ? Finding.ok("models", "Stored profiles: " + profiles)
                            : Finding.warn(
                                    "models", e.failure().message(), e.failure().hint()));
        }
        if (call) {
            unusable.forEach(name -> report.accept(
                    Finding.fail("provider", name + " cannot be called", "Give it what it lacks, or delete it.")));
            if (usable.isEmpty()) {
                report.accept(Finding.fail("provider", "There is no model to call", "Set a provider's key."));
            }
            List.copyOf(usable.entrySet()).stream()
                    .gather(Gatherers.mapConcurrent(AT_ONCE, each -> callInTime(each.getKey(), each.getValue())))
                    .forEach(report);
        }
    }

    private static Finding callInTime(String name, Model model) {
        var call = new FutureTask<>(() -> call(name, model));
        Thread.startVirtualThread(call);
        try {
            return call.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            return Finding.fail(
                    "provider",
                    name + ": " + requireNonNull(e.getCause()).getMessage(),
                    "Check the provider's address.");
        } catch (TimeoutException | InterruptedException e) {
            call.cancel(true);
            return Finding.fail(
                    "provider",
                    name + " gave no reply within " + PATIENCE.toSeconds() + " s",
                    "Check the provider's address and status.");
        }
    }

    private static Finding call(String name, Model model) throws InterruptedException {
        var conversation = new Conversation();
        conversation.add(new Message.User("Call the ping tool once, with the word \"garage\".", List.of()));
        long began = System.nanoTime();
        try {
            var reply = model.reply(
                    new Briefing(new Prompt("You are being tested.", List.of(PING)), "Be brief."),
                    conversation,
                    new FirstTry(),
                    (_, _) -> (_, _) -> {});
            return reply.calls().stream()
                            .anyMatch(call -> call.name().equals(PING.name())
                                    && call.input().path("word").isString())
                    ? Finding.ok(
                            "provider", name + " called a tool in " + (System.nanoTime() - began) / 1_000_000 + " ms")
                    : Finding.fail(
                            "provider",
                            name + " answered, but did not call the tool as asked",
                            "An agent needs a model, and a model server, that can call tools.");
        } catch (ModelException e) {
            var failure = e.failure();
            return Finding.fail(
                    "provider",
                    name + ": " + failure.message() + (failure.detail() == null ? "" : " (" + failure.detail() + ")"),
                    failure.hint());
        }
    }

    /** A retry or a fallback would hide what is being looked for. */
    private static final class FirstTry implements Model.Listener {
        @Override
        public void heard() {}

        @Override
        public void text(String delta) {}

        @Override
        public void retrying(int attempt, Duration wait, Failure cause) {
            throw new ModelException(cause);
        }

        @Override
        public void onRequestCorrected(int attempt, Failure cause) {}

        @Override
        public void fellBack(ModelInfo from, ModelInfo to, Failure cause) {
            throw new ModelException(cause);
        }
    }
}
