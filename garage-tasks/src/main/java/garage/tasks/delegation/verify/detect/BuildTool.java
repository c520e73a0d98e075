package garage.tasks.delegation.verify.detect;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one package manager installs and tests a project. Commands are for {@code sh}, at the repository's root.
 *
 * @param programs the names by which a test command shows that it needs this tool's set-up
 * @param setupCommand downloads everything that the tests need offline; null if there is nothing to install
 * @param testCommand null if the project declares no tests
 * @param registryCommand prints the URLs of the tool's registry, or connects to it; null if the set-up always does
 */
public record BuildTool(
        Set<String> programs,
        @Nullable String setupCommand,
        @Nullable String testCommand,
        @Nullable String registryCommand) {}
