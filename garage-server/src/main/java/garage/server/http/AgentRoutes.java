package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.auth.Scope;
import garage.core.Json;
import garage.core.agent.SlashCommand;
import garage.core.files.Folder;
import garage.core.knowledge.Knowledge;
import garage.core.session.Command;
import garage.core.session.Plan;
import garage.core.session.Roster;
import garage.core.session.Todo;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A session's agents: the roster, the active one's model, plan and checklist, and what a message can call on. */
final class AgentRoutes {
    record NewAgent(String role, @Nullable String label) {}

    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Agents(
            List<Roster.Member> agents,
            String activeAgentId,
            @Nullable String agentId) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record NewProfile(String profileId) {}

    @JsonNaming(SnakeCaseStrategy.class)
    record CurrentProfile(String profileId, @Nullable String modelLabel) {}

    record CurrentPlan(@Nullable Plan plan) {}

    record Checklist(List<Todo> tasks) {}

    record Extension(String name, String description) {}

    record Extensions(List<Extension> slash, List<Extension> skills, List<Extension> mentions) {}

    List<Route> routes() {
        return List.of(
                Route.of(
                        "GET /sessions/{id}/plan",
                        Scope.READ,
                        call -> call.reply(new CurrentPlan(call.session().plan().orElse(null)))),
                Route.of(
                        "GET /sessions/{id}/tasks",
                        Scope.READ,
                        call -> call.reply(new Checklist(call.session().checklist()))),
                Route.of("GET /sessions/{id}/extensions", Scope.READ, AgentRoutes::extensions),
                Route.of("POST /sessions/{id}/profile", Scope.RUN, AgentRoutes::setProfile),
                Route.of("GET /sessions/{id}/agents", Scope.READ, call -> roster(call, null)),
                Route.of("POST /sessions/{id}/agents", Scope.RUN, AgentRoutes::add),
                Route.withoutBody(
                        "POST /sessions/{id}/agents/{agentId}",
                        Scope.RUN,
                        call -> change(call, new Command.SwitchAgent(call.path("agentId")))),
                Route.of(
                        "DELETE /sessions/{id}/agents/{agentId}",
                        Scope.RUN,
                        call -> change(call, new Command.RemoveAgent(call.path("agentId")))));
    }

    private static void extensions(Call call) throws IOException {
        var knowledge = new Knowledge(new Folder(call.session().workspace().path()));
        var skills = knowledge.skills();
        call.reply(new Extensions(
                Stream.concat(
                                Stream.of(SlashCommand.values())
                                        .map(command -> new Extension("/" + Json.name(command), command.description())),
                                skills.stream()
                                        .filter(skill -> Json.constant(
                                                        SlashCommand.class,
                                                        skill.name().toLowerCase(Locale.ROOT))
                                                .isEmpty())
                                        .map(skill -> new Extension("/" + skill.name(), skill.description())))
                        .toList(),
                skills.stream()
                        .map(skill -> new Extension("$" + skill.name(), skill.description()))
                        .toList(),
                knowledge.subagents().stream()
                        .map(agent -> new Extension("@" + agent.name(), agent.description()))
                        .toList()));
    }

    private static void setProfile(Call call) throws IOException {
        var session = call.session();
        String id = call.body(NewProfile.class).profileId();
        session.execute(new Command.SetProfile(id));
        call.reply(new CurrentProfile(id, session.modelLabel()));
    }

    private static void add(Call call) throws IOException {
        var session = call.session();
        var request = call.body(NewAgent.class);
        var command = Command.AddAgent.of(request.role(), request.label());
        session.execute(command);
        roster(call, command.agent().id());
    }

    private static void change(Call call, Command command) throws IOException {
        call.session().execute(command);
        roster(call, null);
    }

    private static void roster(Call call, @Nullable String added) throws IOException {
        var roster = call.session().roster();
        call.reply(new Agents(roster.agents(), roster.activeId(), added));
    }
}
