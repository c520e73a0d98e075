package garage.server.cli.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import tools.jackson.databind.node.ObjectNode;

/**
 * An argument or option of a verb.
 *
 * @param usage as help shows it: {@code ID}, {@code [PATH...]}, {@code --force}, {@code -o|--output FILE}, {@code --by a|b}
 * @param key where its value goes among the verb's values, such as {@code id} or {@code budget/max_tokens}
 */
public record Input(String usage, String key, Kind kind, String about) {
    enum Kind {
        TEXT,
        /** Text, or all of stdin if it is {@code -}. */
        PROSE,
        WHOLE,
        NUMBER,
        FLAG,
        LIST,
        /** An object, of one {@code NAME=VALUE} for each use. */
        PAIRS
    }

    private static final int MAX_PROSE_BYTES = 4 << 20;

    static Input text(String usage, String key, String about) {
        return new Input(usage, key, Kind.TEXT, about);
    }

    static Input prose(String usage, String key, String about) {
        return new Input(usage, key, Kind.PROSE, about + " Give - to read it from stdin.");
    }

    static Input whole(String usage, String key, String about) {
        return new Input(usage, key, Kind.WHOLE, about);
    }

    static Input number(String usage, String key, String about) {
        return new Input(usage, key, Kind.NUMBER, about);
    }

    static Input flag(String usage, String key, String about) {
        return new Input(usage, key, Kind.FLAG, about);
    }

    static Input list(String usage, String key, String about) {
        return new Input(usage, key, Kind.LIST, usage.startsWith("-") ? about + " Repeatable." : about);
    }

    static Input pairs(String name, String key, String about) {
        return new Input(
                name + " NAME=VALUE", key, Kind.PAIRS, about + " Repeatable. NAME alone takes that variable's value.");
    }

    /** Adds it to the command, and returns what will hold its value. */
    ArgSpec addTo(CommandSpec command) {
        Class<?> type = switch (kind) {
            case TEXT, PROSE -> String.class;
            case WHOLE -> Long.class;
            case NUMBER -> Double.class;
            case FLAG -> Boolean.class;
            case LIST, PAIRS -> String[].class;
        };
        if (usage.startsWith("-")) {
            var option = OptionSpec.builder(name().split("\\|", -1)).type(type).description(about);
            if (kind != Kind.FLAG) {
                option.paramLabel(label()).completionCandidates(choices().isEmpty() ? null : choices());
            }
            var built = option.build();
            command.addOption(built);
            return built;
        }
        boolean optional = usage.startsWith("[");
        int index = command.positionalParameters().size();
        var positional = PositionalParamSpec.builder()
                .index(index + (kind == Kind.LIST ? "..*" : ""))
                .arity((optional ? "0.." : "1..") + (kind == Kind.LIST ? "*" : "1"))
                .required(!optional)
                .type(type)
                .paramLabel(label())
                .completionCandidates(choices().isEmpty() ? null : choices())
                .description(about)
                .build();
        command.addPositional(positional);
        return positional;
    }

    /** Puts what was given among the values. */
    void put(Object given, ObjectNode values) throws IOException {
        int cut = key.lastIndexOf('/');
        var holder = cut < 0 ? values : values.withObject("/" + key.substring(0, cut));
        String field = key.substring(cut + 1);
        switch (kind) {
            case TEXT -> holder.put(field, chosen((String) given));
            case PROSE -> holder.put(field, given.equals("-") ? stdin() : (String) given);
            case WHOLE -> holder.put(field, (Long) given);
            case NUMBER -> holder.put(field, finite((Double) given));
            case FLAG -> holder.put(field, (Boolean) given);
            case LIST -> Stream.of((String[]) given).map(this::chosen).forEach(holder.putArray(field)::add);
            case PAIRS -> Stream.of((String[]) given).forEach(pair -> putPair(pair, holder.withObjectProperty(field)));
        }
    }

    private String name() {
        return usage.split(" ", 2)[0];
    }

    private String label() {
        return usage.substring(usage.indexOf(' ') + 1)
                .replace("[", "")
                .replace("]", "")
                .replace("...", "");
    }

    private List<String> choices() {
        return label().contains("|") ? List.of(label().split("\\|", -1)) : List.of();
    }

    private String chosen(String value) {
        if (!choices().isEmpty() && !choices().contains(value)) {
            throw GarageException.invalid((usage.startsWith("-") ? name() : "The " + key) + " must be one of "
                    + String.join(", ", choices()));
        }
        return value;
    }

    private double finite(double value) {
        if (!Double.isFinite(value)) {
            throw GarageException.invalid(name() + " must be a number");
        }
        return value;
    }

    /** A secret is best left out of the command line, which other users can read. */
    private void putPair(String pair, ObjectNode holder) {
        String[] halves = pair.split("=", 2);
        String value = halves.length == 2 ? halves[1] : System.getenv(pair);
        if (value == null || halves[0].isEmpty()) {
            throw GarageException.invalid(name() + " takes NAME=VALUE, or the name of a variable that is set");
        }
        holder.put(halves[0], value);
    }

    public static String stdin() throws IOException {
        byte[] bytes = System.in.readNBytes(MAX_PROSE_BYTES + 1);
        if (bytes.length > MAX_PROSE_BYTES) {
            throw GarageException.invalid("A text may have at most " + MAX_PROSE_BYTES + " bytes");
        }
        return new String(bytes, UTF_8);
    }
}
