package garage.server.cli.verbs;

import static java.util.stream.Collectors.joining;

import garage.server.client.Terminal;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** How a reply is shown to a person. */
interface View {
    void show(JsonNode reply, Invocation call);

    /** The array at this pointer, a row for each item. */
    static View table(String pointer, Column... columns) {
        return (reply, call) -> {
            if (reply.at(pointer).isEmpty()) {
                call.terminal().note("There are none.");
            }
            new Table(List.of(columns), call.terminal())
                    .print(reply.at(pointer).valueStream().toList());
        };
    }

    static View card(Column... facts) {
        return (reply, call) -> call.terminal().result(Table.card(List.of(facts), reply));
    }

    /** The array at this pointer, for items that must be read whole. */
    static View cards(String pointer, Column... facts) {
        return (reply, call) -> {
            if (reply.at(pointer).isEmpty()) {
                call.terminal().note("There are none.");
            } else {
                call.terminal()
                        .result(reply.at(pointer)
                                .valueStream()
                                .map(item -> Table.card(List.of(facts), item))
                                .collect(joining("\n\n")));
            }
        };
    }

    /** One bare value, for a shell to capture. */
    static View value(String pointer) {
        return (reply, call) -> call.terminal().result(reply.at(pointer).asString(""));
    }

    /** A line on stderr, in which {@code {key}} stands for that value of the verb's. */
    static View says(String sentence) {
        return (_, call) -> call.terminal()
                .note(Pattern.compile("\\{(\\w+)}")
                        .matcher(sentence)
                        .replaceAll(hole -> Matcher.quoteReplacement(call.text(hole.group(1)))));
    }

    /** Indented JSON, to be edited and sent back. */
    static View document(String pointer) {
        return (reply, call) ->
                call.terminal().result(Terminal.escaped(reply.at(pointer).toPrettyString()));
    }
}
