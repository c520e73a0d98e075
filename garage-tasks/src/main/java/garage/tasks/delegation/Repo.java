package garage.tasks.delegation;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.templates.Template;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/**
 * A repository that an admin has opened to a namespace's delegations. It is only ever read.
 *
 * @param allowedTestCommands patterns that a caller's command must match whole
 * @param template whose steps install its dependencies
 * @param routing a profile for each {@code size}
 */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record Repo(
        String name,
        @Nullable String path,
        @Nullable String url,
        Template.@Nullable Auth auth,
        @Nullable String description,
        @Nullable String defaultBase,
        @Nullable String testCommand,
        @Nullable List<String> allowedTestCommands,
        @Nullable Boolean testNetwork,
        @Nullable String template,
        @Nullable Map<String, Secret> params,
        @Nullable Map<String, String> routing,
        @Nullable String escalateTo) {
    public Repo {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,63}") || name.contains("..")) {
            throw GarageException.invalid("`name` must be 1 to 64 letters, digits, ., _ and -");
        }
        if ((path == null) == (url == null) || (path != null && !path.startsWith("/"))) {
            throw GarageException.invalid("A repo needs either an absolute `path` or a `url`");
        }
        if (routing != null && !List.of("small", "medium", "large").containsAll(routing.keySet())) {
            throw GarageException.invalid("The names in `routing` are small, medium, large");
        }
        try {
            Json.orNone(allowedTestCommands).forEach(Pattern::compile);
        } catch (PatternSyntaxException e) {
            throw GarageException.invalid(
                    "`allowed_test_commands` must hold regular expressions: " + e.getDescription());
        }
    }

    String location() {
        return path != null ? path : requireNonNull(url);
    }

    boolean minted() {
        return auth == Template.Auth.GITHUB;
    }

    void requireAllowed(String command) {
        var patterns = Json.orNone(allowedTestCommands);
        if (!command.equals(testCommand) && patterns.stream().noneMatch(command::matches)) {
            throw GarageException.invalid("`test_command` is not allowed for " + name + ". The choices are: "
                    + Stream.concat(
                                    Stream.ofNullable(testCommand),
                                    patterns.stream().map(pattern -> "a match of " + pattern))
                            .collect(Collectors.collectingAndThen(joining("; "), all -> all.isEmpty() ? "none" : all)));
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
