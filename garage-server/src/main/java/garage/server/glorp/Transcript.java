package garage.server.glorp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.model.Failure;
import garage.core.model.Image;
import garage.core.model.Message;
import garage.core.model.ModelInfo;
import garage.core.model.ToolCall;
import garage.core.permission.Grant;
import garage.core.permission.PermissionMode;
import garage.core.session.Outcome;
import garage.core.session.PastSession;
import garage.core.session.SessionEvent;
import garage.core.session.Todo;
import garage.core.session.ToolStatus;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Tells one agent's saved state as events. The original's messages have no times, so all get that of the last one. */
final class Transcript {
    private static final ModelInfo UNKNOWN = new ModelInfo(Spend.UNKNOWN, Spend.UNKNOWN, 128_000);
    private static final Pattern CARRIER = Pattern.compile("\\A\\s*tool results(\\s*\\z|\\R+)");
    private static final Pattern DIRECTIVE =
            Pattern.compile("\\[invoked_extension__(?:hook_|skill_)?(\\w[\\w-]*+)](\\s*)");
    private static final int MAX_REVISION = 1000;

    private final PastSession log;
    private final long at;
    private final Path oldFolder;
    private final Report report;

    /** Words for the model alone that came before any turn. */
    private final List<String> early = new ArrayList<>();

    private @Nullable String opening;
    private boolean inTurn;
    private boolean answered;

    Transcript(PastSession log, long at, Path oldFolder, Report report) {
        this.log = log;
        this.at = at;
        this.oldFolder = oldFolder;
        this.report = report;
    }

    /** Leaves the last turn open, for {@link #end}. */
    Transcript tell(JsonNode saved) {
        var messages = saved.path("messages");
        var results = results(messages);
        messages.forEach(message -> tell(message, results));
        plan(saved.path("plan"));
        checklist(saved.path("tasks"));
        saved.path("permissions").forEachEntry((key, status) -> grant(key, status.asString("")));
        if (saved.path("inboxItems")
                .valueStream()
                .anyMatch(item -> !item.path("status").asString("").equals("consumed"))) {
            report.about("inbox").skip("Garage has none");
        }
        return this;
    }

    /** The first thing that was asked, or null if no turn ever began. */
    @Nullable
    String opening() {
        return opening;
    }

    /** Whether the agent had the last word, with no call outstanding. */
    boolean isAnswered() {
        return answered;
    }

    void add(SessionEvent event) {
        log.add(at, event);
    }

    void requireTurn() {
        if (!inTurn) {
            ask(new Message.User("(The start of this conversation was not saved.)", List.of()));
        }
    }

    void end(@Nullable Failure failure) {
        if (inTurn) {
            add(new SessionEvent.TurnEnded(failure == null ? Outcome.OK : Outcome.ERROR, failure));
            inTurn = false;
        }
    }

    private void tell(JsonNode message, Map<JsonNode, JsonNode> results) {
        String text = CARRIER.matcher(text(message)).replaceFirst("");
        if (message.path("is_compaction_request").asBoolean(false)) {
            return;
        }
        if (message.path("is_compaction").asBoolean(false)) {
            if (!text.isBlank()) {
                add(new SessionEvent.Compacted(
                        new Message.User("A summary of the conversation so far:\n\n" + text, List.of())));
            }
        } else if (message.path("is_skill_injection").asBoolean(false)
                || text.startsWith("[internal ")
                || text.startsWith("[Inbox:")
                || !message.path("tool_results").isEmpty()) {
            whisper(text);
        } else if (message.path("sender").asString("").equals("agent")) {
            reply(message, text, results);
        } else {
            var images = images(message);
            if (!text.isBlank() || !images.isEmpty()) {
                String shown = DIRECTIVE.matcher(text).replaceAll("");
                // A marker stands where the user typed a slash command, and may be the whole message.
                ask(new Message.User(shown.isBlank() ? DIRECTIVE.matcher(text).replaceAll("/$1$2") : shown, images));
            }
        }
    }

    private void ask(Message.User message) {
        end(null);
        add(new SessionEvent.MessageQueued(Ids.fresh("m_"), message, false, false, 0));
        add(new SessionEvent.TurnStarted());
        opening = requireNonNullElse(opening, message.text());
        inTurn = true;
        answered = false;
        early.forEach(this::whisper);
        early.clear();
    }

    private void whisper(String text) {
        if (text.isBlank()) {
            return;
        }
        if (inTurn) {
            add(new SessionEvent.Nudged(text, false));
        } else {
            early.add(text);
        }
    }

    /** Each call gets one result right after its reply, as providers demand. */
    private void reply(JsonNode message, String text, Map<JsonNode, JsonNode> results) {
        var calls = new LinkedHashMap<String, ToolCall>();
        var endings = new ArrayList<SessionEvent.ToolFinished>();
        for (var call : message.path("tool_calls")) {
            String given = Source.text(call.path("id"));
            String id = given == null || calls.containsKey(given) ? Ids.fresh("call_") : given;
            calls.put(
                    id,
                    new ToolCall(
                            id,
                            requireNonNullElse(Source.text(call.path("tool_name")), "unknown"),
                            input(call.path("input_args")),
                            null));
            endings.add(ending(id, results.get(call)));
        }
        if (text.isBlank() && calls.isEmpty()) {
            return;
        }
        requireTurn();
        add(new SessionEvent.Replied(new Message.Reply(
                UNKNOWN,
                text,
                Source.text(message.path("reasoning_content")),
                List.copyOf(calls.values()),
                Message.Stop.FINISHED,
                null,
                null)));
        for (var ending : endings) {
            add(new SessionEvent.ToolStarted(ending.callId(), PermissionMode.NORMAL));
            add(ending);
        }
        answered = calls.isEmpty();
    }

    private static SessionEvent.ToolFinished ending(String id, @Nullable JsonNode result) {
        if (result == null) {
            return new SessionEvent.ToolFinished(
                    id, ToolStatus.ABORTED, "The call was interrupted, and may have partly run.", List.of());
        }
        var data = result.path("data");
        String output = data.isString()
                ? data.stringValue()
                : data.isNull() || data.isMissingNode() ? result.path("message").asString("") : Json.text(data);
        var status = switch (result.path("status").asString("")) {
            case "success" -> ToolStatus.SUCCESS;
            case "aborted" -> ToolStatus.ABORTED;
            default -> ToolStatus.ERROR;
        };
        return new SessionEvent.ToolFinished(id, status, output, List.of());
    }

    /** By call. A result may come late, and some providers use the same ids in every reply, or none. */
    @SuppressWarnings("IdentityHashMapUsage")
    private static Map<JsonNode, JsonNode> results(JsonNode messages) {
        var results = new IdentityHashMap<JsonNode, JsonNode>();
        var open = new ArrayList<JsonNode>();
        for (var message : messages) {
            for (var result : message.path("tool_results")) {
                String id = result.path("call_id").asString("");
                IntStream.range(0, open.size())
                        .filter(place -> open.get(place).path("id").asString("").equals(id))
                        .findFirst()
                        .ifPresent(place -> results.put(open.remove(place), result.path("result")));
            }
            open.addAll(0, message.path("tool_calls").valueStream().toList());
        }
        return results;
    }

    private static JsonNode input(JsonNode arguments) {
        return arguments.isObject()
                ? arguments
                : JsonInput.objectOrEmpty(arguments.asString("").getBytes(UTF_8));
    }

    private static String text(JsonNode message) {
        return requireNonNullElseGet(
                Source.text(message.path("text")),
                () -> message.path("content")
                        .valueStream()
                        .flatMap(part -> Stream.ofNullable(Source.text(part.path("text"))))
                        .collect(joining("\n")));
    }

    private List<Image> images(JsonNode message) {
        var images = new ArrayList<Image>();
        for (var part : message.path("content")) {
            if (part.path("type").asString("").equals("image")) {
                report.attempt(
                        "an image",
                        _ -> images.add(new Image(part.at("/source/data").asString(""), "").checked("It")));
            }
        }
        return images;
    }

    /** A revision is a count of events. */
    private void plan(JsonNode plan) {
        if (plan.isObject()) {
            long updated = Source.time(plan.path("updatedAt"), at);
            for (int revision = Math.clamp(plan.path("revision").asInt(1), 1, MAX_REVISION); revision > 0; revision--) {
                log.add(
                        updated,
                        new SessionEvent.Planned(
                                plan.path("title").asString(""),
                                revision == 1 ? plan.path("body").asString("") : ""));
            }
        }
    }

    private void checklist(JsonNode items) {
        var todos = new ArrayList<Todo>();
        for (var item : items) {
            String content = item.path("content").asString("");
            todos.add(new Todo(
                    item.path("id").asString(String.valueOf(todos.size() + 1)),
                    content,
                    item.path("activeForm").asString(content),
                    Json.constant(Todo.Status.class, item.path("status").asString(""))
                            .orElse(Todo.Status.PENDING)));
        }
        if (!todos.isEmpty()) {
            add(new SessionEvent.Listed(todos));
        }
    }

    /** An answer about a command's first word has no counterpart: Garage remembers whole commands. */
    private void grant(String key, String status) {
        if (!key.matches("(?s)(write|edit|apply_patch|spawn_agent):.+")) {
            report.about("remembered permissions for commands").skip("Garage asks about each command");
        } else if (status.equals("granted") || status.equals("denied")) {
            add(new SessionEvent.GrantChanged(
                    key.replace(":" + oldFolder + "/", ":"), status.equals("granted") ? Grant.GRANTED : Grant.DENIED));
        }
    }
}
