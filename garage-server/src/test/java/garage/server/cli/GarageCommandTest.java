package garage.server.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import garage.server.cli.verbs.Verbs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class GarageCommandTest {
    private static final Pattern USE = Pattern.compile("garage ((?:\"[^\"]*\"|[^|&<>)\"])+)");
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|\\S+");

    @Test
    void everyVerbHasAnExampleAndEveryExampleParses() {
        var whole = GarageCommand.whole();
        for (var group : Verbs.values()) {
            var command = requireNonNull(whole.getSubcommands().get(group.word()));
            for (var verb : command.getSubcommands().isEmpty()
                    ? List.of(command)
                    : command.getSubcommands().values()) {
                assertThat(parseUses(String.join(
                                "\n", verb.getCommandSpec().usageMessage().footer())))
                        .as(verb.getCommandSpec().qualifiedName())
                        .isPositive();
                assertThat(verb.getUsageMessage(CommandLine.Help.Ansi.OFF)).contains("Examples:");
            }
        }
    }

    @Test
    void theManualsExamplesParse() throws IOException {
        var blocks = Pattern.compile("(?s)```sh\n(.*?)```").matcher(Files.readString(Path.of("../docs/cli.md")));

        assertThat(parseUses(blocks.results().map(block -> block.group(1)).collect(joining())))
                .isPositive();
    }

    @Test
    void onlyTheNamedCommandIsBuilt() {
        assertThat(GarageCommand.parser(List.of("serve"), Map.of()).getSubcommands())
                .containsOnlyKeys("serve");
    }

    private static int parseUses(String script) {
        var uses = script.lines()
                .flatMap(line -> USE.matcher(line.replaceFirst(" +# .*", "")).results())
                .toList();
        for (var use : uses) {
            var words = Verbs.spelledOut(
                    WORD.matcher(use.group(1)).results().map(MatchResult::group).toList());
            GarageCommand.parser(words, Map.of()).parseArgs(words.toArray(String[]::new));
        }
        return uses.size();
    }
}
