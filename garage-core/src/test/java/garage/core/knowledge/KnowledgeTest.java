package garage.core.knowledge;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Seeded;
import garage.core.files.Folder;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KnowledgeTest {
    @TempDir
    Path folder;

    @Test
    void instructionFilesComeInOrderWithoutCommentsOrRepeatsAndShareTheirRoom() throws IOException {
        write("agents.MD", "\ufeffBuild with make.<!-- not this -->\r\n");
        write("AGENTS.override.md", " <!-- empty -->");
        Files.createSymbolicLink(folder.resolve("CLAUDE.md"), Path.of("agents.MD"));
        Files.createSymbolicLink(folder.resolve(".cursorrules"), Path.of("/etc/passwd"));
        Files.write(folder.resolve("GLORP.md"), "Saved by Notepad.".getBytes(StandardCharsets.UTF_16));
        write(".claude/CLAUDE.local.md", "x".repeat(5000));
        write(".cursor/rules/a.mdc", "---\nglobs: *\n---\nA rule.");

        assertThat(knowledge().instructions(100))
                .isEqualTo(
                        "\n\n## agents.MD\nBuild with make.\n\n## .claude/CLAUDE.local.md\n" + "x".repeat(60)
                                + "…\n[Cut short; read the file for the rest.]\n\n## GLORP.md\nSaved by Notepad.\n\n## .cursor/rules/a.mdc\nA rule.");
    }

    @Test
    void atMost16MegabytesOfSubagentDefinitionsAreRead() throws IOException {
        String definition = "---\ntools: Read, " + "(".repeat(250_000) + "\n---\n";
        for (int index = 100; index < 180; index++) {
            write(".claude/agents/" + index + ".md", definition);
        }

        assertThat(knowledge().subagents())
                .filteredOn(subagent -> subagent.name().startsWith("1"))
                .hasSize(68)
                .allSatisfy(subagent -> assertThat(subagent.tools()).containsExactly("read"));
    }

    @Test
    void theFirstSkillOrSubagentOfANameWins() throws IOException {
        write(".claude/skills/one/skill.md", "# Heading\nFirst prose.");
        write(".claude/skills/one/more.md", "More.");
        write(".agents/skills/two/SKILL.md", "---\nname: one\n---\nLoses.");
        write(".agents/agents/reviewer.md", "---\ntools:\n  - Read\n  - Bash(git diff:*)\n  - WebFetch\n---\nOurs.");

        assertThat(knowledge().skills())
                .containsExactly(
                        Skill.CONCISE,
                        new Skill(
                                "one",
                                "First prose.",
                                ".claude/skills/one/skill.md",
                                "# Heading\nFirst prose.",
                                List.of(".claude/skills/one/more.md")));
        assertThat(knowledge().subagents())
                .hasSize(3)
                .contains(new Subagent("reviewer", "Ours.", "Ours.", List.of("read", "bash", "web_fetch")));
    }

    @Test
    void aFieldReadsTheSameHoweverItIsWritten() {
        Seeded.forAll(2000, random -> {
            String value = "a" + Seeded.text(random, 8, "b", " c", ": d", "é", "#", "---") + "z";
            String written = Seeded.pick(
                    random,
                    value,
                    "\"" + value + "\"",
                    "'" + value + "'",
                    ">-\n  " + value.replace(" ", "\n  "),
                    "|\n  " + value);
            String body = Seeded.text(random, 6, "text", "\n---\n", "name: no");
            String file = Seeded.pick(random, "---", "--- ") + "\nother: x\n"
                    + Seeded.pick(random, "Description", "description") + ": " + written + "\n# note\n---\n" + body;
            var read = FrontMatter.of(file.replace("\n", Seeded.pick(random, "\n", "\r\n")));
            assertThat(read.get("description")).as(file).contains(value);
            assertThat(read.body()).isEqualTo(body.strip());
        });
        assertThat(FrontMatter.of("---\nname: never closed").body()).isEqualTo("---\nname: never closed");
    }

    private Knowledge knowledge() throws IOException {
        return new Knowledge(new Folder(folder.toRealPath()));
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(folder.resolve(path).getParent());
        Files.writeString(folder.resolve(path), text);
    }
}
