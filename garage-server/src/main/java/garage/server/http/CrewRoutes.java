package garage.server.http;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Text;
import garage.core.session.Command;
import garage.core.session.Session;
import garage.core.session.SessionSummary;
import garage.core.session.Sessions;
import garage.server.settings.Settings;
import garage.tasks.crew.Crew;
import garage.tasks.crew.JobFile;
import garage.tasks.crew.Jobs;
import garage.tasks.crew.Memory;
import garage.tasks.crew.NamedAgent;
import garage.tasks.crew.Rooms;
import garage.tasks.crew.Secrets;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Named agents, with their memory and secrets, and their rooms and jobs. */
final class CrewRoutes {
    record AgentView(
            @JsonUnwrapped NamedAgent agent,
            String sessionId,
            @JsonProperty("isRunning") boolean running,
            @JsonProperty("isAwaitingUser") boolean awaitingUser,
            Instant lastActiveAt) {
        static AgentView of(NamedAgent agent, Sessions sessions) {
            var summary = sessions.find(agent.id()).map(Session::summary);
            return new AgentView(
                    agent,
                    agent.id(),
                    summary.filter(SessionSummary::busy).isPresent(),
                    summary.filter(known -> known.openSlot() != 0).isPresent(),
                    summary.map(known -> Instant.ofEpochMilli(known.lastActivity()))
                            .orElse(agent.createdAt()));
        }
    }

    record AgentList(List<AgentView> agents, int total) {}

    record Cloning(
            @Nullable String name,
            @JsonAlias("with_memory") @Nullable Boolean withMemory) {}

    record Stopped(boolean aborted, boolean hadActiveRun) {}

    /** @param targets "all", or a list of ids and names */
    record Broadcast(JsonNode targets, String message) {}

    record Spread(int total, int scheduled, Map<String, String> refused) {}

    record NewFact(String content, @JsonAlias("kind") Memory.@Nullable Tier tier) {}

    record Facts(List<Memory.Fact> memories, int total) {}

    record SecretList(List<Secrets.Entry> secrets) {}

    record RoomView(
            @JsonUnwrapped Rooms.Room room,
            String sessionId,
            @JsonProperty("isRunning") boolean running,
            @JsonInclude(NON_NULL) @Nullable List<Rooms.Remark> turns) {}

    record RoomList(List<RoomView> rooms) {}

    record JobList(List<Jobs.Shown> jobs) {}

    private final Settings settings;

    CrewRoutes(Settings settings) {
        this.settings = settings;
    }

    List<Route> routes() {
        return Stream.of(
                        agents(),
                        memory("/agents/{ref}/memories", call -> agent(call).id()),
                        memory("/memories", _ -> Memory.SHARED),
                        rooms(),
                        jobs())
                .flatMap(List::stream)
                .toList();
    }

    private List<Route> agents() {
        return List.of(
                Route.of("GET /agents", Scope.READ, call -> {
                    var all = crew(call).named().list();
                    call.reply(new AgentList(
                            call.page().of(all, NamedAgent::id).stream()
                                    .map(agent -> view(call, agent))
                                    .toList(),
                            all.size()));
                }),
                Route.of(
                        "POST /agents",
                        Scope.RUN,
                        call -> created(
                                call,
                                crew(call)
                                        .named()
                                        .create(
                                                call.readResource(NamedAgent.Fields.class, AgentView.class),
                                                settings.permissionMode()))),
                Route.of("GET /agents/{ref}", Scope.READ, call -> call.reply(view(call, agent(call)))),
                Route.of(
                        "PATCH /agents/{ref}",
                        Scope.RUN,
                        call -> call.reply(view(
                                call,
                                crew(call)
                                        .named()
                                        .update(
                                                agent(call).id(),
                                                call.readResource(NamedAgent.Fields.class, AgentView.class))))),
                Route.of(
                        "DELETE /agents/{ref}",
                        Scope.RUN,
                        call -> call.replyAfter(() -> crew(call).named().delete(agent(call)))),
                Route.of("POST /agents/{ref}/clone", Scope.RUN, CrewRoutes::copy),
                Route.of("POST /agents/{ref}/messages", Scope.RUN, call -> TurnRoutes.send(call, session(call))),
                Route.withoutBody("POST /agents/{ref}/abort", Scope.RUN, call -> {
                    boolean running = session(call).summary().busy();
                    session(call).execute(new Command.Abort());
                    call.reply(new Stopped(true, running));
                }),
                Route.of(
                        "GET /agents/{ref}/secrets",
                        Scope.READ,
                        call -> call.reply(new SecretList(
                                crew(call).secrets().list(agent(call).id())))),
                Route.of(
                        "DELETE /agents/{ref}/secrets/{name}",
                        Scope.RUN,
                        call -> call.replyAfter(
                                () -> crew(call).secrets().delete(agent(call).id(), call.path("name")))),
                Route.of("POST /broadcast", Scope.RUN, CrewRoutes::broadcast));
    }

    private static List<Route> memory(String path, Function<Call, String> owner) {
        return List.of(
                Route.of("GET " + path, Scope.READ, call -> {
                    String words = call.query("q");
                    var memory = crew(call).memory();
                    var facts = words == null
                            ? memory.list(owner.apply(call)).reversed()
                            : memory.recall(List.of(owner.apply(call)), words, 100).stream()
                                    .map(Memory.Recalled::fact)
                                    .toList();
                    call.reply(new Facts(call.page().of(facts, Memory.Fact::id), facts.size()));
                }),
                Route.of("POST " + path, Scope.RUN, call -> {
                    var fact = call.readResource(NewFact.class, Memory.Fact.class);
                    call.reply(
                            201,
                            crew(call)
                                    .memory()
                                    .add(
                                            owner.apply(call),
                                            fact.content(),
                                            requireNonNullElse(fact.tier(), Memory.Tier.LOG)));
                }),
                Route.of(
                        "DELETE " + path,
                        Scope.RUN,
                        call -> call.replyAfter(() -> crew(call).memory().forgetAll(owner.apply(call)))),
                Route.of("DELETE " + path + "/{id}", Scope.RUN, call -> {
                    if (!crew(call).memory().forget(owner.apply(call), call.path("id"))) {
                        throw new GarageException(NOT_FOUND, "No such fact");
                    }
                    call.replyNothing();
                }));
    }

    private List<Route> rooms() {
        return List.of(
                Route.of(
                        "GET /rooms",
                        Scope.READ,
                        call -> call.reply(new RoomList(crew(call).rooms().list().stream()
                                .map(room -> view(call, room, null))
                                .toList()))),
                Route.of("POST /rooms", Scope.RUN, call -> {
                    var room = crew(call)
                            .rooms()
                            .create(call.readResource(Rooms.Fields.class, RoomView.class), settings.permissionMode());
                    call.made(room.id());
                    call.reply(201, view(call, room, List.of()));
                }),
                Route.of("GET /rooms/{id}", Scope.READ, call -> {
                    var rooms = crew(call).rooms();
                    call.reply(view(call, rooms.get(call.path("id")), rooms.transcript(call.path("id"))));
                }),
                Route.of(
                        "PATCH /rooms/{id}",
                        Scope.RUN,
                        call -> call.reply(view(
                                call,
                                crew(call)
                                        .rooms()
                                        .update(call.path("id"), call.readResource(Rooms.Fields.class, RoomView.class)),
                                null))),
                Route.of(
                        "DELETE /rooms/{id}",
                        Scope.RUN,
                        call -> call.replyAfter(() -> crew(call).rooms().delete(call.path("id")))),
                Route.of(
                        "POST /rooms/{id}/messages",
                        Scope.RUN,
                        call -> TurnRoutes.send(call, crew(call).rooms().session(call.path("id")))));
    }

    private static List<Route> jobs() {
        return List.of(
                Route.of(
                        "GET /jobs",
                        Scope.READ,
                        call -> call.reply(new JobList(crew(call).jobs().list(call.page())))),
                Route.of("POST /jobs", Scope.RUN, call -> {
                    var submitted = crew(call).jobs().submit(call.read(Call.MAX_BODY_BYTES, JobFile::of));
                    call.made(submitted.job().file().jobId());
                    call.reply(submitted.started() ? 202 : 200, submitted.job());
                }),
                Route.of(
                        "GET /jobs/{id}",
                        Scope.READ,
                        call -> call.reply(crew(call).jobs().await(call.path("id"), call.pollPatience()))),
                Route.of(
                        "DELETE /jobs/{id}",
                        Scope.RUN,
                        call -> call.replyAfter(() -> crew(call).jobs().delete(call.path("id")))));
    }

    private static void copy(Call call) throws IOException {
        var source = agent(call);
        var wanted = call.body(Cloning.class);
        var copy = crew(call).named().copy(source, wanted.name());
        call.tenant().automations().copy(source.id(), copy.id());
        if (Boolean.TRUE.equals(wanted.withMemory())) {
            crew(call).memory().copy(source.id(), copy.id());
        }
        created(call, copy);
    }

    private static void broadcast(Call call) throws IOException {
        var request = call.body(Broadcast.class);
        var named = crew(call).named();
        if (!request.targets().isArray() && !request.targets().asString("").equals("all")) {
            throw GarageException.invalid("`targets` must be \"all\", or an array of agents");
        }
        var message =
                Command.Send.of(Text.required("message", request.message(), Call.MAX_BODY_BYTES), null, false, false);
        var targets = request.targets().isArray()
                ? request.targets()
                        .valueStream()
                        .map(target -> named.get(target.asString(""), BAD_REQUEST))
                        .distinct()
                        .toList()
                : named.list();
        var refused = new TreeMap<String, String>();
        for (var target : targets) {
            try {
                named.session(target.id()).send(message, null);
            } catch (GarageException e) {
                refused.put(target.name(), e.getMessage());
            }
        }
        call.reply(202, new Spread(targets.size(), targets.size() - refused.size(), refused));
    }

    private static void created(Call call, NamedAgent agent) throws IOException {
        call.made(agent.id());
        call.reply(201, view(call, agent));
    }

    private static AgentView view(Call call, NamedAgent agent) {
        return AgentView.of(agent, call.tenant().sessions());
    }

    private static RoomView view(Call call, Rooms.Room room, @Nullable List<Rooms.Remark> turns) {
        return new RoomView(
                room,
                room.id(),
                call.tenant()
                        .sessions()
                        .find(room.id())
                        .filter(session -> session.summary().busy())
                        .isPresent(),
                turns);
    }

    private static Session session(Call call) {
        return crew(call).named().session(agent(call).id());
    }

    private static NamedAgent agent(Call call) {
        return crew(call).named().get(call.path("ref"), NOT_FOUND);
    }

    private static Crew crew(Call call) {
        return call.tenant().crew();
    }
}
