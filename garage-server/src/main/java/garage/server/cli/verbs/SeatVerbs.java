package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.cards;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.value;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

final class SeatVerbs {
    static final Input PROJECT = Input.text("PROJECT", "project", "A workspace's id, from garage workspaces.");

    private static final String SEAT = "/workspaces/{project}/seat";
    private static final Input POWERS =
            Input.text("--powers speak|nudge|assign", "powers", "What it may do. A new seat may speak.");
    private static final Input PROFILE = Input.text("--profile ID", "profile", "A model profile.");
    private static final int LINES_SHOWN = 10;

    private static final String EXAMPLES = """
            garage seat fill $project --powers assign --goal "Clear the queue."
            garage seat show $project
            garage seat needs $project
            garage seat answer $project $need "Yes, drop the old API."
            garage seat adopt $project $session --powers nudge
            garage seat update $project --powers speak
            garage seat attach $project
            garage seat reports $project --limit 5
            garage seat recall $project "old API"
            garage seat doctrine $project > doctrine.md
            garage seat doctrine $project --set doctrine.md
            garage seat brief $project --set brief.md
            garage seat stand-down $project
            """;

    private SeatVerbs() {}

    static Group group() {
        return Group.of(
                EXAMPLES,
                Verb.of("show", "Show the seat, and its latest lines.", "GET " + SEAT, SeatVerbs::describe, PROJECT),
                Verb.of(
                        "fill",
                        "Seat a new session, and print its id. Needs auth on.",
                        "POST " + SEAT,
                        SeatVerbs::filled,
                        PROJECT,
                        POWERS,
                        PROFILE,
                        Input.prose("--goal TEXT", "goal", "Your first words to it.")),
                Verb.of(
                        "adopt",
                        "Seat a session of the project, from its next turn.",
                        "POST " + SEAT + "/adopt",
                        SeatVerbs::filled,
                        PROJECT,
                        Input.text("SESSION", "sessionId", "The session's id."),
                        POWERS),
                Verb.of(
                        "update",
                        "Change the seat's powers or model, at once.",
                        "PATCH " + SEAT,
                        says("Changed the seat."),
                        PROJECT,
                        POWERS,
                        PROFILE),
                Verb.doing(
                        "attach",
                        "Do as garage attach, at the seat's session.",
                        call -> Attachment.to("GET " + SEAT, call),
                        PROJECT,
                        Attachment.FOLLOW),
                Verb.doing(
                        "needs",
                        "Show what the seat asks of you.",
                        SeatVerbs::needs,
                        PROJECT,
                        Input.flag("-a|--all", "all", "Show those that are answered too.")),
                Verb.of(
                        "answer",
                        "Answer a need. It becomes a precedent.",
                        "POST " + SEAT + "/needs/{need}/answer",
                        says("Answered {need}."),
                        PROJECT,
                        Input.text("NEED", "need", "The need's id."),
                        Input.prose("ANSWER", "answer", "Your decision.")),
                Verb.of(
                        "reports",
                        "Show the workers' reports, newest first.",
                        "GET " + SEAT + "/reports?limit={limit}",
                        cards(
                                "/reports",
                                Column.text("Worker", "/agent"),
                                Column.time("At", "/at"),
                                Column.text("State", "/state"),
                                Column.text("Blocked", "/blocked"),
                                Column.text("Needs", "/need"),
                                Column.text("Cost", "/cost"),
                                Column.time("Read", "/readAt")),
                        PROJECT,
                        Input.whole("--limit N", "limit", "Show at most this many.")),
                Verb.of(
                        "recall",
                        "Find the rules and decisions that share words with a question.",
                        "GET /workspaces/{project}/recall?q={q}",
                        SeatVerbs::recalled,
                        PROJECT,
                        Input.text("WORDS", "q", "The question.")),
                paper("doctrine", "what governs the seat"),
                paper("brief", "what each worker is told"),
                Verb.of(
                        "stand-down",
                        "Empty the seat, and delete its session unless that was adopted. Workers go on.",
                        "DELETE " + SEAT,
                        says("The seat is empty."),
                        PROJECT));
    }

    private static Verb paper(String name, String what) {
        return Verb.doing(
                name,
                "Print or replace " + what + ".",
                call -> {
                    if (!call.values().has("file")) {
                        return call.show(call.call("GET " + SEAT + "/" + name), value("/text"));
                    }
                    call.values().put("text", call.textFile());
                    return call.show(
                            call.without("file").call("PUT " + SEAT + "/" + name), says("Stored the " + name + "."));
                },
                PROJECT,
                Input.text("--set FILE", "file", "Its new text, or - for stdin."));
    }

    private static void describe(JsonNode seat, Invocation call) {
        card(seat.path("occupied").asBoolean(false)
                        ? new Column[] {
                            Column.text("Session", "/sessionId"),
                            Column.text("Powers", "/powers"),
                            Column.text("Profile", "/profile"),
                            Column.text("Next", "/next"),
                            Column.text("Adopted", "/adopted"),
                            Column.time("Since", "/since")
                        }
                        : new Column[] {Column.text("Occupied", "/occupied")})
                .show(seat, call);
        new Table(List.of(Column.time("At", "/at"), Column.text("Said", "/text")), call.terminal())
                .print(seat.path("lines").valueStream().limit(LINES_SHOWN).toList());
    }

    private static void filled(JsonNode seat, Invocation call) {
        if (seat.path("already").asBoolean(false)) {
            call.terminal()
                    .note("The seat was taken already, and is unchanged. Its power is "
                            + seat.path("powers").asString("") + ".");
        }
        value("/sessionId").show(seat, call);
    }

    private static int needs(Invocation call) {
        var reply = call.call("GET " + SEAT + "/needs");
        reply.withArrayProperty("needs").removeIf(need -> need.hasNonNull("doneAt") && !call.flag("all"));
        return call.show(
                reply,
                cards(
                        "/needs",
                        Column.text("ID", "/id"),
                        Column.time("Raised", "/created"),
                        Column.text("Asks", "/text"),
                        Column.text("Recommends", "/recommend"),
                        Column.text("Proof", "/proof"),
                        Column.text("Cost", "/cost"),
                        Column.text("Answer", "/outcome")));
    }

    private static void recalled(JsonNode found, Invocation call) {
        Stream.concat(found.path("rules").valueStream(), found.path("decided").valueStream())
                .forEach(line -> call.terminal().result(line.asString("")));
        if (found.path("thin").asBoolean(false)) {
            call.terminal()
                    .note(
                            found.path("decided").isEmpty()
                                    ? "There are none."
                                    : "This is only a hint: few words are shared.");
        }
    }
}
