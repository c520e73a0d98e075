package garage.core.agent;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.knowledge.Knowledge;
import garage.core.knowledge.Skill;
import garage.core.knowledge.Subagent;
import garage.core.mcp.McpConnections;
import garage.core.mcp.McpTool;
import garage.core.model.ToolSpec;
import garage.core.permission.Clearance;
import garage.core.session.AgentSpec;
import garage.core.session.SessionEvent;
import garage.core.session.Team;
import garage.core.session.Todo;
import garage.core.session.Turn;
import garage.core.tool.About;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.core.tool.Workbench;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The tools that act on the session and not on the workspace, and those of its MCP servers. */
record AgentTools(Turn turn, Team.Work helperWork) {
    private static final int MAX_TODOS = 100;

    @About("Record your plan for a larger job, replacing any earlier one. The user sees it.")
    record UpdatePlan(String title, @About("Markdown") String body) {}

    @About("Replace your checklist. Use it for work of three or more steps, and keep it current.")
    record UpdateTodos(List<Item> todos) {}

    record Item(
            String content,
            @About("Such as: Running the tests") @Nullable String activeForm,
            Todo.Status status) {}

    @About("Load a skill's instructions.")
    record InvokeSkill(String name, @Nullable String args) {}

    @About("Have a subagent do one job in a fresh context, and wait for its answer. It sees only the prompt.")
    record InvokeSubagent(String name, String prompt) {}

    @About(
            "Start an agent that works beside you in this workspace; up to 5 at once. It sees only the task. Its report comes as a message; end your reply to wait for it.")
    record SpawnAgent(
            String label,

            @About("builder and generator can write, evaluator can run commands, the rest only read")
            Role role,

            String task,
            @JsonProperty("system_prompt") @Nullable String systemPrompt,
            @Nullable List<String> tools) {}

    @About("List the agents that you have started in this turn.")
    record ListAgents() {}

    enum Role {
        BUILDER,
        GENERATOR,
        EVALUATOR,
        RESEARCHER,
        PLANNER,
        REVIEWER
    }

    /** A tool whose call is taken up again after a restart, where others are reported as interrupted. */
    private record Resuming(Clearance needs, Tool work) implements Tool {
        @Override
        public Clearance clearance(Folder workspace) {
            return needs;
        }

        @Override
        public boolean canResume() {
            return true;
        }

        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            return work.run(bench);
        }
    }

    private record McpCall(McpConnections servers, McpTool tool, JsonNode arguments) implements Tool {
        @Override
        public Clearance clearance(Folder workspace) {
            return tool.readOnly() ? Clearance.FREE : Clearance.gated("mcp", tool.name(), null);
        }

        @Override
        public boolean onlyReads() {
            return tool.readOnly();
        }

        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            return servers.call(tool, arguments);
        }
    }

    /** A helper cannot ask, plan or start helpers of its own. */
    Toolbox addedTo(Toolbox workspaceTools) throws InterruptedException {
        var tools = workspaceTools.with("glove_invoke_skill", InvokeSkill.class, call -> _ -> load(call));
        if (turn.isHelper()) {
            tools = tools.only(name -> !name.startsWith("ask_") && !name.equals("show_info"));
        } else {
            tools = tools.with(
                            "glorp_update_plan",
                            UpdatePlan.class,
                            call -> noting(() -> new SessionEvent.Planned(call.title(), call.body())))
                    .with("glove_update_tasks", UpdateTodos.class, call -> noting(() -> listed(call.todos())))
                    .with(
                            "glove_invoke_subagent",
                            InvokeSubagent.class,
                            call -> new Resuming(Clearance.FREE, bench -> invoke(call, bench)))
                    .with(
                            "spawn_agent",
                            SpawnAgent.class,
                            call -> new Resuming(
                                    Clearance.gated("spawn_agent", Json.name(call.role()), null),
                                    bench -> spawn(call, bench)))
                    .with("list_agents", ListAgents.class, _ -> _ -> list());
        }
        for (var tool : turn.mcp().tools().stream()
                .filter(tool -> tool.readOnly() || !turn.sandbox().isReadOnly())
                .limit(McpConnections.MAX_OFFERED_TOOLS)
                .toList()) {
            tools = tools.with(
                    new ToolSpec(tool.name(), tool.description(), tool.schema()),
                    arguments -> new McpCall(turn.mcp(), tool, arguments));
        }
        if (turn.sandbox().isReadOnly()) {
            tools = tools.only(name -> !List.of("write", "edit", "apply_patch").contains(name));
        }
        var allowed = turn.agent().tools();
        return allowed == null
                ? tools
                : tools.only(name -> allowed.contains(name) || (name.equals("background") && allowed.contains("bash")));
    }

    /** The event is committed with the call's result, so the call can simply run again. */
    private Tool noting(Supplier<SessionEvent> event) {
        return new Resuming(Clearance.FREE, _ -> {
            turn.defer(event.get());
            return ToolOutput.of("Recorded.");
        });
    }

    private static SessionEvent listed(List<Item> items) {
        if (items.size() > MAX_TODOS) {
            throw GarageException.invalid("`todos` may have at most " + MAX_TODOS + " items");
        }
        return new SessionEvent.Listed(IntStream.range(0, items.size())
                .mapToObj(at -> {
                    var item = items.get(at);
                    return new Todo(
                            "todo_" + (at + 1),
                            item.content(),
                            requireNonNullElse(item.activeForm(), item.content()),
                            item.status());
                })
                .toList());
    }

    private ToolOutput load(InvokeSkill call) {
        var skill = named(knowledge().skills(), Skill::name, call.name(), "skill");
        turn.defer(new SessionEvent.SkillLoaded(skill.name()));
        return ToolOutput.of(skill.text() + (call.args() == null ? "" : "\n\nArguments: " + call.args()));
    }

    private ToolOutput invoke(InvokeSubagent call, Workbench bench) throws InterruptedException {
        var agent = named(knowledge().subagents(), Subagent::name, call.name(), "subagent");
        var spec = new AgentSpec(Ids.fresh("agent_"), agent.name(), agent.name(), agent.prompt(), agent.tools());
        var report = turn.team()
                .awaitReport(turn.team().start(bench.call(), spec, nonBlank(call.prompt()), true, helperWork));
        return report.ok() ? ToolOutput.of(report.text()) : ToolOutput.error(report.text());
    }

    private ToolOutput spawn(SpawnAgent call, Workbench bench) {
        var ofRole = switch (call.role()) {
            case BUILDER, GENERATOR -> null;
            case EVALUATOR ->
                Stream.concat(Subagent.READING.stream(), Stream.of("bash")).toList();
            case RESEARCHER, PLANNER, REVIEWER -> Subagent.READING;
        };
        // It may narrow its role's tools but not widen them, since the role is what the user approved.
        var tools = call.tools() == null
                ? ofRole
                : call.tools().stream()
                        .filter(name -> ofRole == null || ofRole.contains(name))
                        .toList();
        var spec = new AgentSpec(
                Ids.fresh("agent_"), Text.head(call.label(), 100), Json.name(call.role()), call.systemPrompt(), tools);
        turn.team().start(bench.call(), spec, nonBlank(call.task()), false, helperWork);
        return ToolOutput.of("Started " + spec.label() + ".");
    }

    private ToolOutput list() {
        String lines = turn.team().all().stream()
                .map(helper -> helper.spec().label() + " (" + helper.spec().role() + "): "
                        + (helper.report() == null ? "working" : helper.report().ok() ? "finished" : "failed"))
                .collect(joining("\n"));
        return ToolOutput.of(lines.isEmpty() ? "None." : lines);
    }

    private Knowledge knowledge() {
        return new Knowledge(turn.sandbox().files());
    }

    private static String nonBlank(String job) {
        if (job.isBlank()) {
            throw GarageException.invalid("The agent needs to be told what to do");
        }
        return job;
    }

    private static <T> T named(List<T> all, Function<T, String> name, String sought, String kind) {
        return all.stream()
                .filter(item -> name.apply(item).equalsIgnoreCase(sought.replaceFirst("^[$@/]", "")))
                .findFirst()
                .orElseThrow(() -> GarageException.invalid("There is no " + kind + " `" + sought + "`. There are: "
                        + all.stream().map(name).collect(joining(", "))));
    }
}
