package garage.it;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One reply of the scripted model. */
sealed interface Step {
    record Call(String name, JsonNode arguments) {}

    record Answer(List<String> deltas, List<Call> calls) implements Step {}

    /** Says the tool results that it has just been given. */
    record Echo() implements Step {}

    /** Sends these very bytes, and then holds the connection for as long as the gate stays shut. */
    record Raw(int status, Map<String, String> headers, String body, CountDownLatch gate) implements Step {}

    /** Plays one of these for each attempt, and the last one from then on. */
    record Attempts(List<Step> steps, AtomicInteger made) implements Step {}

    record Held(CountDownLatch gate, Step then) implements Step {}

    static Step say(String... deltas) {
        return new Answer(List.of(deltas), List.of());
    }

    static Step call(String tool, Object... arguments) {
        return new Answer(List.of(), List.of(new Call(tool, Json.of(arguments))));
    }

    static Step bash(String command) {
        return call("bash", "command", command, "description", "Test");
    }

    /** A delegation's worker says how its work stands. */
    static Step report(String fields) {
        return say("## RESULT\n" + fields + "\nsummary: Did it");
    }

    static Step requestShopToken(String origin) {
        return call("request_secret", "label", "Shop token", "connector", "shop", "field", "token", "origin", origin);
    }

    static Step together(Step... calls) {
        return new Answer(
                List.of(),
                Stream.of(calls)
                        .flatMap(step -> ((Answer) step).calls().stream())
                        .toList());
    }

    static Step echo() {
        return new Echo();
    }

    static Step stream(String body) {
        return new Raw(200, Map.of(), body, new CountDownLatch(0));
    }

    static Step refuse(int status, String message, Map<String, String> headers) {
        return new Raw(
                status, headers, Json.of("error", Json.of("message", message)).toString(), new CountDownLatch(0));
    }

    static Step attempts(Step... steps) {
        return new Attempts(List.of(steps), new AtomicInteger());
    }
}
