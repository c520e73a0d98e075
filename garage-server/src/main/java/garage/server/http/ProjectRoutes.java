package garage.server.http;

import static garage.core.ErrorCode.FORBIDDEN;
import static java.util.Objects.requireNonNullElse;

import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.permission.Rule;
import garage.core.permission.Rulebook;
import garage.tasks.seat.Actor;
import garage.tasks.seat.Desk;
import garage.tasks.seat.Field;
import garage.tasks.seat.Item;
import garage.tasks.seat.Policies;
import garage.tasks.seat.Policy;
import garage.tasks.seat.Project;
import garage.tasks.seat.Projects;
import garage.tasks.seat.Rules;
import garage.tasks.seat.Seating;
import garage.tasks.seat.Workers;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A workspace as a project: its seat, workers, queue, policy and rules. Whoever calls these is the person. */
final class ProjectRoutes {
    private static final String P = "/workspaces/{id}";

    record Listing(List<Project.Summary> projects) {}

    record Words(String text) {}

    record Answer(String answer) {}

    record Named(String name) {}

    record Claim(@Nullable String agent) {}

    record Finish(@Nullable String outcome) {}

    record Reports(List<Desk.Report> reports) {}

    record Needs(List<Desk.Need> needs) {}

    record Roster(List<Field.Row> agents) {}

    record Items(List<Item> items) {}

    record RuleList(List<Rules.Entry> rules) {}

    /** @param setting allow, ask, never or unknown */
    record Ruling(String setting) {}

    record Choices(List<Policies.Choice> roles) {}

    record Ready(Map<String, Policy> policies) {}

    List<Route> routes() {
        return Stream.of(
                        seat(),
                        paper(Desk.Paper.DOCTRINE),
                        paper(Desk.Paper.BRIEF),
                        workers(),
                        queue(),
                        governance(P, call -> project(call).id()),
                        governance("", _ -> Projects.ALL),
                        List.of(Route.of("GET /policies", Scope.READ, call -> call.reply(new Ready(Policy.ready())))))
                .flatMap(List::stream)
                .toList();
    }

    private static List<Route> seat() {
        return List.of(
                Route.of(
                        "GET /projects",
                        Scope.READ,
                        call -> call.reply(new Listing(call.tenant().projects().inUse()))),
                Route.of(
                        "GET " + P + "/seat",
                        Scope.READ,
                        call -> call.reply(project(call).seating().show(false))),
                Route.of("POST " + P + "/seat", Scope.RUN, call -> fill(call, false)),
                Route.of("POST " + P + "/seat/adopt", Scope.RUN, call -> fill(call, true)),
                Route.of(
                        "PATCH " + P + "/seat",
                        Scope.RUN,
                        call -> call.reply(project(call).seating().change(call.body(Seating.Wanted.class)))),
                Route.of(
                        "DELETE " + P + "/seat",
                        Scope.RUN,
                        call -> call.replyAfter(project(call).seating()::standDown)),
                Route.of(
                        "POST " + P + "/seat/say",
                        Scope.RUN,
                        call -> call.reply(
                                201, project(call).say(call.body(Words.class).text(), actor(call)))),
                Route.of(
                        "GET " + P + "/seat/reports",
                        Scope.READ,
                        call -> call.reply(
                                new Reports(call.page().of(project(call).reports(), Desk.Report::id)))),
                Route.of(
                        "POST " + P + "/seat/reports",
                        Scope.RUN,
                        call -> call.reply(201, project(call).report(call.body(Desk.Said.class), actor(call)))),
                Route.of(
                        "GET " + P + "/seat/needs",
                        Scope.READ,
                        call -> call.reply(new Needs(project(call).needs()))),
                Route.of(
                        "POST " + P + "/seat/needs",
                        Scope.RUN,
                        call -> call.reply(201, project(call).raise(call.body(Desk.Asked.class)))),
                Route.of(
                        "POST " + P + "/seat/needs/{need}/answer",
                        Scope.RUN,
                        call -> call.reply(project(call)
                                .answer(
                                        call.path("need"),
                                        call.body(Answer.class).answer()))),
                Route.of(
                        "GET " + P + "/recall",
                        Scope.READ,
                        call -> call.reply(project(call).recall(requireNonNullElse(call.query("q"), "")))));
    }

    private static List<Route> paper(Desk.Paper paper) {
        String path = P + "/seat/" + Json.name(paper);
        return List.of(
                Route.of(
                        "GET " + path,
                        Scope.READ,
                        call -> call.reply(new Words(project(call).paper(paper)))),
                Route.of("PUT " + path, Scope.RUN, call -> {
                    project(call)
                            .setPaper(paper, call.body(Words.class, 1 << 20).text());
                    call.reply(new Words(project(call).paper(paper)));
                }));
    }

    private static List<Route> workers() {
        String one = P + "/workers/{name}";
        return List.of(
                Route.of(
                        "GET " + P + "/workers",
                        Scope.READ,
                        call -> call.reply(new Roster(project(call).agents()))),
                Route.of(
                        "POST " + P + "/workers",
                        Scope.RUN,
                        call -> call.reply(
                                201, project(call).workers().start(call.body(Workers.Start.class), actor(call)))),
                Route.of(
                        "GET " + one,
                        Scope.READ,
                        call -> call.reply(project(call).workers().read(call.path("name"), actor(call)))),
                Route.of(
                        "POST " + one + "/messages",
                        Scope.RUN,
                        call -> call.reply(
                                202,
                                project(call)
                                        .workers()
                                        .prompt(
                                                call.path("name"),
                                                call.body(Words.class).text(),
                                                actor(call)))),
                Route.withoutBody(
                        "POST " + one + "/stop",
                        Scope.RUN,
                        call -> call.reply(project(call).workers().stop(call.path("name"), actor(call)))),
                Route.withoutBody(
                        "POST " + one + "/own",
                        Scope.RUN,
                        call -> call.reply(project(call).workers().own(call.path("name")))));
    }

    private static List<Route> queue() {
        String one = P + "/queue/{item}";
        return List.of(
                Route.of(
                        "GET " + P + "/queue",
                        Scope.READ,
                        call -> call.reply(new Items(project(call).queue().list()))),
                Route.of("POST " + P + "/queue", Scope.RUN, call -> {
                    var item = project(call).queue().add(call.body(Item.Fields.class));
                    call.made(item.id());
                    call.reply(201, item);
                }),
                Route.of(
                        "DELETE " + one,
                        Scope.RUN,
                        call -> call.replyAfter(() -> project(call).queue().delete(call.path("item")))),
                Route.of(
                        "POST " + one + "/claim",
                        Scope.RUN,
                        call -> call.reply(project(call)
                                .queue()
                                .claim(call.path("item"), call.body(Claim.class).agent(), actor(call)))),
                Route.of(
                        "POST " + one + "/finish",
                        Scope.RUN,
                        call -> call.reply(project(call)
                                .queue()
                                .finish(
                                        call.path("item"),
                                        call.body(Finish.class).outcome(),
                                        actor(call)))),
                Route.withoutBody(
                        "POST " + one + "/reset",
                        Scope.RUN,
                        call -> call.reply(project(call).queue().reset(call.path("item")))));
    }

    /** The same for one project and for all. */
    private static List<Route> governance(String at, Function<Call, String> owner) {
        return List.of(
                Route.of(
                        "GET " + at + "/policy",
                        Scope.READ,
                        call -> call.reply(policies(call).of(owner.apply(call)))),
                Route.of(
                        "PUT " + at + "/policy",
                        Scope.RUN,
                        call -> call.reply(policies(call)
                                .set(
                                        owner.apply(call),
                                        call.read(Call.MAX_BODY_BYTES, bytes -> Policy.of(JsonInput.object(bytes))),
                                        actor(call)))),
                Route.of(
                        "DELETE " + at + "/policy",
                        Scope.RUN,
                        call -> call.replyAfter(() -> policies(call).unset(owner.apply(call), actor(call)))),
                Route.of(
                        "POST " + at + "/policy/apply",
                        Scope.RUN,
                        call -> call.reply(policies(call)
                                .set(
                                        owner.apply(call),
                                        policies(call)
                                                .of(owner.apply(call))
                                                .adopting(call.body(Named.class).name()),
                                        actor(call)))),
                Route.of(
                        "GET " + at + "/policy/state",
                        Scope.READ,
                        call -> call.reply(new Choices(policies(call).state(owner.apply(call))))),
                Route.of(
                        "GET " + at + "/rules",
                        Scope.READ,
                        call -> call.reply(new RuleList(rules(call).list(owner.apply(call))))),
                Route.of(
                        "POST " + at + "/rules",
                        Scope.RUN,
                        call -> call.reply(rules(call).write(owner.apply(call), call.body(Rule.class), actor(call)))),
                Route.of(
                        "DELETE " + at + "/rules/{rule}",
                        Scope.RUN,
                        call -> call.replyAfter(
                                () -> rules(call).delete(owner.apply(call), call.path("rule"), actor(call)))),
                Route.of(
                        "DELETE " + at + "/rules/{rule}/pending",
                        Scope.RUN,
                        call -> call.replyAfter(
                                () -> rules(call).refuse(owner.apply(call), call.path("rule"), actor(call)))),
                Route.of(
                        "GET " + at + "/rules/check",
                        Scope.READ,
                        call -> check(call, rules(call).book(owner.apply(call), List.of()))));
    }

    private static void fill(Call call, boolean adopting) throws IOException {
        var project = project(call);
        var wanted = call.body(Seating.Wanted.class);
        if (!call.principal().authenticated()) {
            throw new GarageException(
                    FORBIDDEN,
                    "A seat needs auth on, so that the person can be told from anyone else; `garage keys add` turns it on");
        }
        if (adopting != (wanted.sessionId() != null)) {
            throw GarageException.invalid("`sessionId` is for POST …/seat/adopt, which needs it");
        }
        var seat = project.seating().fill(wanted);
        call.reply(seat.already() ? 200 : 201, seat);
    }

    private static void check(Call call, Rulebook book) throws IOException {
        String tool = requireNonNullElse(call.query("tool"), "bash");
        String subject = requireNonNullElse(call.query("subject"), "");
        var setting = tool.equalsIgnoreCase("bash") ? book.judgeCommand(subject) : book.judge(tool, List.of(subject));
        call.reply(new Ruling(setting.map(Json::name).orElse("unknown")));
    }

    private static Project project(Call call) {
        return call.tenant().projects().of(WorkspaceRoutes.named(call));
    }

    private static Policies policies(Call call) {
        return call.tenant().projects().policies();
    }

    private static Rules rules(Call call) {
        return call.tenant().projects().rules();
    }

    private static Actor actor(Call call) {
        return Actor.of(call.principal());
    }
}
