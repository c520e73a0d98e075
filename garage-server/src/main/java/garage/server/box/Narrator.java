package garage.server.box;

import static garage.core.Json.object;
import static java.util.Objects.requireNonNull;

import garage.core.Json;
import garage.core.Text;
import garage.core.model.Message;
import garage.core.model.ToolCall;
import garage.core.model.Usage;
import garage.core.session.SessionEvent;
import garage.core.session.ToolStatus;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Retells what happens in a session as the events of one prompt. Of a helper, only its questions and its spend are told. */
final class Narrator {
    private final String prompt;
    private final Consumer<ServerFrame> out;
    private final Map<String, ToolCall> calls = new HashMap<>();
    private final Map<String, Long> startedNanos = new HashMap<>();
    private final Map<String, String> helpers = new HashMap<>();
    private @Nullable ToolCall running;
    private long context;
    private long summary;
    /** The UTF-16 code units streamed since the last complete reply. */
    private final AtomicLong draftLength = new AtomicLong();

    /** @param context the tokens that the conversation has so far */
    Narrator(String prompt, long context, Consumer<ServerFrame> out) {
        this.prompt = prompt;
        this.context = context;
        this.out = out;
    }

    synchronized long context() {
        return context;
    }

    void saying(String delta) {
        draftLength.addAndGet(delta.length());
        tell("text_delta", object().put("text", delta));
    }

    void discardDraft() {
        long length = draftLength.getAndSet(0);
        if (length > 0) {
            tell("text_discarded", object().put("length", length));
        }
    }

    synchronized void compacting() {
        tell("compaction_start", object().put("current_token_consumption", context));
    }

    void hook(String name) {
        tell("hook_invoked", object().put("name", name));
    }

    void skill(String name, String source, @Nullable String args) {
        var data = object().put("name", name).put("source", source);
        tell("skill_invoked", args == null ? data : data.put("args", args));
    }

    /** @param helper whose event it is, if a helper's */
    synchronized void retell(SessionEvent event, @Nullable String helper) {
        switch (event) {
            case SessionEvent.SlotOpened(var id, var _, var question) ->
                out.accept(new ServerFrame.Push(new ServerFrame.Display(id, question.renderer(), question.input())));
            case SessionEvent.SlotClosed closed -> out.accept(new ServerFrame.Clear(closed.slotId()));
            case SessionEvent.Charged(var charge) -> {
                summary = charge.usage().output();
                tell("token_consumption", object().set("consumption", counted(object(), charge.usage())));
            }
            case SessionEvent.HelperFinished(var ok, var text) -> {
                var data = object().put("name", helpers.get(helper)).put("status", ok ? "success" : "error");
                tell("subagent_completed", ok ? data : data.put("message", text));
            }
            case SessionEvent _ when helper != null -> {}
            case SessionEvent.HelperStarted(var _, var spec, var task, var _) -> {
                helpers.put(spec.id(), spec.label());
                tell("subagent_invoked", object().put("name", spec.label()).put("prompt", task));
            }
            case SessionEvent.Replied(var reply) -> replied(reply);
            case SessionEvent.ToolStarted started -> {
                var call = requireNonNull(calls.get(started.callId()));
                running = call;
                startedNanos.put(call.id(), System.nanoTime());
                tell(
                        "tool_use",
                        object().put("id", call.id()).put("name", call.name()).set("input", call.input()));
            }
            case SessionEvent.ToolFinished finished -> finished(finished);
            case SessionEvent.Compacted(var digest) -> {
                context = summary;
                var data = object().put("current_token_consumption", context);
                data.putObject("summary_message").put("sender", "user").put("text", digest.text());
                tell("compaction_end", data);
            }
            case SessionEvent.Expanded(var name, var skill, var _) when skill -> skill(name, "user", null);
            case SessionEvent.Expanded expanded when !expanded.name().startsWith("@") -> hook(expanded.name());
            case SessionEvent.SkillLoaded(var name) ->
                skill(
                        name,
                        "agent",
                        requireNonNull(running).input().path("args").stringValue(null));
            default -> {}
        }
    }

    private void replied(Message.Reply reply) {
        draftLength.set(0);
        var data = object().put("text", reply.text());
        calls.clear();
        for (var call : reply.calls()) {
            calls.put(call.id(), call);
            data.withArrayProperty("tool_calls")
                    .addObject()
                    .put("tool_name", call.name())
                    .put("id", call.id())
                    .set("input_args", call.input());
        }
        data.put(
                "stop_reason",
                switch (reply.stop()) {
                    case FINISHED -> calls.isEmpty() ? "end_turn" : "tool_use";
                    case OUT_OF_TOKENS -> "max_tokens";
                    case REFUSED -> "refusal";
                });
        var usage = reply.usage();
        if (usage != null) {
            context = usage.input() + usage.output();
            counted(data, usage);
        }
        tell("model_response_complete", data);
    }

    private void finished(SessionEvent.ToolFinished finished) {
        Long began = startedNanos.remove(finished.callId());
        if (began != null) { // Else the turn ended before the call's own turn came.
            String name = requireNonNull(calls.get(finished.callId())).name();
            var data = object().put("tool_name", name)
                    .put("call_id", finished.callId())
                    .put("id", finished.callId())
                    .put("name", name)
                    .put("duration_ms", TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began));
            var result = data.putObject("result")
                    .put("status", Json.name(finished.status()))
                    .put("data", finished.output());
            if (finished.status() != ToolStatus.SUCCESS) {
                result.put("message", Text.ends(finished.output(), 1000));
            }
            tell("tool_use_result", data);
        }
    }

    private void tell(String type, JsonNode data) {
        out.accept(new ServerFrame.Event(prompt, type, data));
    }

    private static ObjectNode counted(ObjectNode data, Usage usage) {
        return data.put("tokens_in", usage.input())
                .put("tokens_out", usage.output())
                .put("cache_read_input_tokens", usage.cacheRead())
                .put("cache_creation_input_tokens", usage.cacheWrite());
    }
}
