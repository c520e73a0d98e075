package garage.server.cli;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.Garage;
import garage.server.cli.verbs.Exit;
import garage.server.cli.verbs.Verbs;
import garage.server.client.Terminal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The command line. Results go to stdout and everything else to stderr; a refusal is one line. Only the command that is
 * named is built, so that none pays at its start for the others.
 */
public final class GarageCommand {
    private static final Class<?>[] COMMANDS = {
        HelloCommand.class,
        RunCommand.class,
        ServeCommand.class,
        DoctorCommand.class,
        KeysCommand.class,
        McpCommand.class,
        TemplatesCommand.class,
        BackupCommand.class,
        RestoreCommand.class,
        SecretsCommand.class,
        ImportCommand.class,
        CompanionCommand.class,
        BoxCommand.class,
        CompletionCommand.class,
        RehearseCommand.class
    };

    private static final String FOOTER = """

            Examples:
              garage hello
              garage run "Fix the failing tests" --test "make test" --apply
              garage -p "Add a --verbose flag" -C ~/src/tool
              garage sessions list
              garage tasks delegate --help

            """ + Exit.HELP;

    private GarageCommand() {}

    public static void main(String[] arguments) {
        System.exit(execute(List.of(arguments), System.getenv()));
    }

    static int execute(List<String> arguments, Map<String, String> environment) {
        var words = Verbs.spelledOut(asServe(arguments));
        if (!words.isEmpty()
                && Verbs.named(words.getFirst()).isPresent()
                && !words.contains("--help")
                && !words.contains("-h")) {
            // Jackson takes as long to load as all the rest, so it gets the other core.
            Thread.ofPlatform().daemon().start(() -> Json.MAPPER.readTree("{}"));
        }
        return parser(words, environment).execute(words.toArray(String[]::new));
    }

    /** With every command and option, which takes long. */
    static CommandLine whole() {
        var root = root();
        for (String name : summaries().keySet()) {
            root.addSubcommand(name, requireNonNull(command(name, "", Map.of())));
        }
        return configured(new CommandLine(root));
    }

    static CommandLine parser(List<String> words, Map<String, String> environment) {
        String name = words.isEmpty() ? "" : words.getFirst();
        // A command apart, or its options would be taken, and ignored, ahead of every other command's name.
        if (name.startsWith("-") && words.contains("-p")) {
            return configured(new CommandLine(new PromptCommand()));
        }
        var root = root();
        var command = command(name, words.size() > 1 ? words.get(1) : "", environment);
        if (command != null) {
            root.addSubcommand(name, command);
        } else {
            summaries().forEach((each, about) -> {
                var summary = CommandSpec.create();
                summary.usageMessage().description(about);
                root.addSubcommand(each, summary);
            });
        }
        return configured(new CommandLine(root));
    }

    /** Glorp Garage was {@code glorp garage}, which served when it was given only flags. */
    private static List<String> asServe(List<String> arguments) {
        boolean glorp = !arguments.isEmpty() && arguments.getFirst().equals("garage");
        var words = new ArrayList<>(arguments.subList(glorp ? 1 : 0, arguments.size()));
        if (words.isEmpty()
                ? glorp
                : !words.contains("-p")
                        && words.getFirst().startsWith("-")
                        && words.getFirst()
                                .matches(
                                        "(-m|--(host|port|data-dir|workspace-root|provider|model|auto-mode|bypass))(=.*)?")) {
            words.addFirst("serve");
        }
        return words;
    }

    private static CommandSpec root() {
        var root = CommandSpec.create().name("garage");
        root.usageMessage()
                .description("A self-hosted control plane for coding agents.")
                .footer(FOOTER.split("\n", -1));
        root.versionProvider(() -> new String[] {"garage " + Garage.VERSION});
        return root.addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .scopeType(ScopeType.INHERIT)
                        .description("Show this help.")
                        .build())
                .addOption(OptionSpec.builder("-v", "--version")
                        .versionHelp(true)
                        .description("Show the version.")
                        .build());
    }

    private static @Nullable CommandSpec command(String name, String verb, Map<String, String> environment) {
        var own = Stream.of(COMMANDS)
                .filter(type -> type.getAnnotation(Command.class).name().equals(name))
                .findFirst()
                .map(CommandSpec::forAnnotatedObject)
                .orElse(null);
        return Verbs.named(name)
                .map(group -> group.spec(own, verb, environment))
                .orElse(own);
    }

    /** What each command that is not hidden does, by its name. */
    private static Map<String, String> summaries() {
        var summaries = new LinkedHashMap<String, String>();
        for (var type : COMMANDS) {
            var command = type.getAnnotation(Command.class);
            if (!command.hidden()) {
                summaries.put(command.name(), command.description().length == 0 ? "" : command.description()[0]);
            }
        }
        for (var group : Verbs.values()) {
            summaries.put(group.word(), group.about());
        }
        return summaries;
    }

    private static CommandLine configured(CommandLine line) {
        return line.setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExitCodeExceptionMapper(_ -> 1)
                .setParameterExceptionHandler((misuse, _) -> explain(misuse))
                .setExecutionExceptionHandler((failure, _, _) -> {
                    if (!(failure instanceof GarageException refusal)) {
                        throw failure;
                    }
                    Terminal.standard().complain(refusal);
                    return 1;
                });
    }

    private static int explain(ParameterException misuse) {
        var command = misuse.getCommandLine();
        var err = command.getErr();
        if (command.getSubcommands().isEmpty() || misuse instanceof UnmatchedArgumentException) {
            err.println(Terminal.harmless("garage: " + misuse.getMessage()));
            UnmatchedArgumentException.printSuggestions(misuse, err);
            err.println("See " + command.getCommandSpec().qualifiedName() + " --help");
        } else {
            command.usage(err);
        }
        return 1;
    }
}
