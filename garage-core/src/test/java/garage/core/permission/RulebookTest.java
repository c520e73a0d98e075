package garage.core.permission;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.files.Folder;
import garage.core.model.ToolCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RulebookTest {
    private final Rulebook book = new Rulebook(
            List.of(
                    List.of(
                            new Rule("Bash(git:*)", Rule.Setting.ALLOW),
                            new Rule("Bash(git push:*)", Rule.Setting.NEVER),
                            new Rule("bash(npm * --dry-run)", Rule.Setting.ALLOW)),
                    List.of(new Rule("Bash(npm:*)", Rule.Setting.ASK))),
            List.of(new Rule("Bash(git tag:*)", Rule.Setting.ASK)));

    @ParameterizedTest
    @CsvSource({
        "git status,ALLOW",
        "git pushy,ALLOW",
        "git log && git diff,ALLOW",
        "git log; ls,",
        "git log > out,",
        "A=b git log,",
        "gitk,",
        "npm publish --dry-run,ALLOW",
        "npm publish; ls,ASK",
        "git tag v1,ASK",
        "git -C sub push,NEVER"
    })
    void theNearestTierDecidesByItsStrictestRule(String command, Rule.Setting expected) {
        assertThat(book.judgeCommand(command).orElse(null)).isEqualTo(expected);
    }

    @Test
    void noWrappingGetsAForbiddenCommandThrough() {
        var random = new Random(8);
        var wrappers = List.of(
                "true && %s",
                "%s | cat",
                "(%s)",
                "env A=b %s",
                "echo $( %s )",
                "git status\n%s",
                "if true; then %s; fi",
                "timeout 5 %s",
                "%s > log");
        for (int round = 0; round < 500; round++) {
            String command = List.of("git push", "/usr/bin/git  push origin", "'git' \"push\"", "sh -c 'git push'")
                    .get(random.nextInt(4));
            for (int depth = random.nextInt(4); depth > 0; depth--) {
                command = wrappers.get(random.nextInt(wrappers.size())).replace("%s", command);
            }

            assertThat(book.judgeCommand(command)).as(command).contains(Rule.Setting.NEVER);
        }
    }

    @Test
    void aCallOnSeveralFilesIsJudgedOnEach() {
        var guarded = new Rulebook(List.of(List.of(new Rule("Edit(deploy/*)", Rule.Setting.NEVER))), List.of());
        var call = new ToolCall("1", "edit", Json.MAPPER.createObjectNode().put("path", "a"), null);
        var clearance = Clearance.gated("edit", "a", null).changing(List.of("a", "/work/deploy/b"));

        assertThat(guarded.judge(call, clearance, new Folder(Path.of("/work")))).contains(Rule.Setting.NEVER);
    }

    @Test
    void aFieldThatTheToolIgnoresChangesNothing() {
        var input = Json.MAPPER.createObjectNode().put("path", "a").put("command", "git status");

        assertThat(book.judge(new ToolCall("1", "write", input, null), Clearance.FREE, new Folder(Path.of("/work"))))
                .isEmpty();
    }
}
