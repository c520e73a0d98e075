package garage.server.cli.verbs;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Client;
import garage.server.client.Terminal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/** A command that is a client of a running server. It is data, since picocli's reflection would slow every start. */
record Verb(String name, String about, Action action, List<Input> inputs) {
    interface Action {
        /** Returns the exit code. */
        int run(Invocation call) throws IOException, InterruptedException;
    }

    private static final List<Input> COMMON = List.of(
            Input.flag("--json", "common/json", "Print JSON, for a script."),
            Input.text(
                    "-n|--namespace ID",
                    "common/GLORP_NAMESPACE",
                    "For an admin key: where to act (default: GLORP_NAMESPACE)."),
            Input.text(
                    "--endpoint URL",
                    "common/GLORP_ENDPOINT",
                    "The server (default: GLORP_ENDPOINT, or " + Client.LOCAL + "). The key is GLORP_API_KEY."));

    /** One that is a single route, as {@link Request#of} reads it. */
    static Verb of(String name, String about, String route, View view, Input... inputs) {
        return doing(name, about, call -> call.show(call.call(route), view), inputs);
    }

    static Verb doing(String name, String about, Action action, Input... inputs) {
        return new Verb(name, about, action, List.of(inputs));
    }

    Verb with(List<Input> more) {
        return new Verb(
                name,
                about,
                action,
                Stream.concat(inputs.stream(), more.stream()).toList());
    }

    CommandSpec spec(Map<String, String> environment) {
        var given = new LinkedHashMap<Input, ArgSpec>();
        var spec = CommandSpec.wrapWithoutInspection((Callable<Integer>) () -> run(given, environment))
                .name(name);
        spec.usageMessage().description(about).sortOptions(false).abbreviateSynopsis(true);
        for (var input : with(COMMON).inputs()) {
            given.put(input, input.addTo(spec));
        }
        return spec;
    }

    private int run(Map<Input, ArgSpec> given, Map<String, String> environment) {
        var terminal = Terminal.standard();
        try {
            return action.run(invocation(given, new HashMap<>(environment), terminal));
        } catch (GarageException e) {
            terminal.complain(e);
            return Exit.of(e.code());
        } catch (IOException e) {
            return complain(e, terminal);
        } catch (UncheckedIOException e) {
            return complain(requireNonNull(e.getCause()), terminal);
        } catch (InvalidPathException e) {
            return complain(new IOException(e.getMessage()), terminal);
        } catch (InterruptedException e) {
            return Exit.INTERRUPTED;
        } catch (Terminal.Closed e) {
            return Exit.NO_READER;
        }
    }

    private static Invocation invocation(Map<Input, ArgSpec> given, Map<String, String> environment, Terminal terminal)
            throws IOException {
        var values = Json.object();
        for (var entry : given.entrySet()) {
            Object value = entry.getValue().getValue();
            if (value != null) {
                entry.getKey().put(value, values);
            }
        }
        var common = values.withObjectProperty("common");
        values.remove("common");
        boolean json = common.path("json").asBoolean(false);
        common.forEachEntry((variable, value) -> {
            if (value.asString().isBlank()) { // Such as an unset "$NS", which must not come to mean the default one.
                throw GarageException.invalid("--namespace and --endpoint must not be empty");
            }
            environment.put(variable, value.asString());
        });
        return new Invocation(Client.from(environment), terminal, values, json);
    }

    private static int complain(IOException failure, Terminal terminal) {
        String cause = switch (failure) {
            case NoSuchFileException _ -> ": no such file or folder";
            case AccessDeniedException _ -> ": permission denied";
            case FileAlreadyExistsException _ -> ": a file is in the way";
            default -> "";
        };
        terminal.complain(GarageException.invalid(failure.getMessage() + cause));
        return 1;
    }
}
