package garage.server.cli.verbs;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/**
 * The verbs under one word. A lone verb with the group's own name is the command itself.
 *
 * @param examples a line for each. A verb's help shows those that use it
 */
record Group(String examples, List<Verb> verbs) {
    static Group of(String examples, Verb... verbs) {
        return new Group(examples, List.of(verbs));
    }

    Group and(List<Verb> more) {
        return new Group(examples, Stream.concat(verbs.stream(), more.stream()).toList());
    }

    /** Builds only the verb that is wanted, if it has one of that name, and adds to {@code own} if that is given. */
    CommandSpec spec(
            String name, String about, @Nullable CommandSpec own, String wanted, Map<String, String> environment) {
        if (verbs.getFirst().name().equals(name)) {
            return withExamples(verbs.getFirst().spec(environment), "garage " + name, 99);
        }
        var spec = own != null ? own : CommandSpec.create().name(name);
        spec.usageMessage().description(about).synopsisSubcommandLabel("VERB");
        boolean known = verbs.stream().anyMatch(verb -> verb.name().equals(wanted));
        for (var verb : verbs) {
            if (!known || verb.name().equals(wanted)) {
                spec.addSubcommand(
                        verb.name(), withExamples(verb.spec(environment), "garage " + name + " " + verb.name(), 99));
            }
        }
        return withExamples(spec, "garage " + name, 4);
    }

    private CommandSpec withExamples(CommandSpec spec, String command, int most) {
        spec.usageMessage()
                .footerHeading("%nExamples:%n")
                .footer(examples.lines()
                        .filter(line -> (line + " ").contains(command + " "))
                        .limit(most)
                        .map(line -> "  " + line.replace("%", "%%"))
                        .toArray(String[]::new));
        return spec;
    }
}
