package garage.tasks.crew;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import garage.core.permission.Clearance;
import garage.core.tool.About;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An agent's hold on its own facts and the shared ones. */
record MemoryTools(Memory memory, String agentId) {
    @About("Keep a fact for later conversations, in one sentence.")
    record Remember(
            String content,

            @About("profile is always shown to you; log, the default, is found by recall")
            Memory.@Nullable Tier tier,

            @About("user if it is about the person, which every agent then knows") @Nullable
            Scope scope) {}

    @About("Drop a fact that no longer holds.")
    record Forget(
            @About("Its id or its text") String fact,
            @Nullable Scope scope) {}

    @About("Search your memory by words.")
    record Recall(String query) {}

    enum Scope {
        AGENT,
        USER
    }

    Toolbox reading(Toolbox tools) {
        return tools.with("recall", Recall.class, call -> _ -> {
            String found = lines(memory.recall(List.of(agentId, Memory.SHARED), call.query(), 20).stream()
                    .map(Memory.Recalled::fact));
            return ToolOutput.of(found.isEmpty() ? "No fact has those words." : found.strip());
        });
    }

    Toolbox writing(Toolbox tools) {
        return reading(tools)
                .with(
                        "remember",
                        Remember.class,
                        call -> changing(
                                call.scope() == Scope.USER,
                                call.content(),
                                owner -> ToolOutput.of("Kept as "
                                        + memory.add(
                                                        owner,
                                                        call.content(),
                                                        requireNonNullElse(call.tier(), Memory.Tier.LOG))
                                                .id())))
                .with(
                        "forget",
                        Forget.class,
                        call -> changing(
                                call.scope() == Scope.USER,
                                call.fact(),
                                owner -> memory.forget(owner, call.fact())
                                        ? ToolOutput.of("Forgotten.")
                                        : ToolOutput.error("There is no such fact in that scope")));
    }

    String context() {
        String facts = lines(Stream.of(Memory.SHARED, agentId).flatMap(owner -> memory.lasting(owner).stream()));
        return "\n\n# Your memory\nUse recall before you ask for something that you may have been told." + facts;
    }

    /** A shared fact reaches agents that may be allowed more than this one. */
    private Tool changing(boolean shared, String fact, Function<String, ToolOutput> change) {
        return Tool.needing(
                shared ? Clearance.gated("share_fact", fact, null) : Clearance.FREE,
                _ -> change.apply(shared ? Memory.SHARED : agentId));
    }

    private static String lines(Stream<Memory.Fact> facts) {
        return facts.map(
                        fact -> "\n- (" + LocalDate.ofInstant(fact.createdAt(), ZoneOffset.UTC) + ") " + fact.content())
                .collect(joining());
    }
}
