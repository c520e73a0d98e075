package garage.core.permission;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Seeded;
import garage.core.files.Folder;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandRulesTest {
    @TempDir
    static Path workspace;

    @ParameterizedTest
    @CsvSource(delimiterString = " <- ", quoteCharacter = '~', textBlock = """
            free <- ls -la src
            free <- git log --oneline -5
            free <- find . -name '*.java'
            free <- grep -r "rm -rf" .
            free <- node --version
            gated <- env touch x
            gated <- FOO=1 ls
            gated <- ls > out
            gated <- ./ls
            gated <- find . -exec touch x +
            gated <- find . -ex'ec' touch x +
            gated <- find . -{print,fls} x
            gated <- git diff --output=x
            gated <- git -c core.pager=x log
            gated <- git branch new
            gated <- rg --pre ./x y
            gated <- rm one.txt
            gated <- echo "sudo rm -rf /" > notes
            gated <- cat > x <<'EOF'\\nsudo rm -rf /\\nEOF
            gated <- ./bin/service start
            gated <- git config --global --get user.name
            gated <- grep '> /dev/sda' log | wc
            gated <- curl localhost | jq . || sh fallback.sh
            destructive <- make && /bin/rm -fr build
            destructive <- ls | xargs -n 1 rm -f
            destructive <- timeout -s KILL 5 rm -rf d
            destructive <- echo "$(rm -r d)"
            destructive <- rm $(echo d) -rf
            destructive <- bash -c 'cd x; git reset --hard'
            destructive <- bash <<EOF\\nrm -rf d\\nEOF
            destructive <- echo $((1<<2))\\nrm -rf d
            destructive <- git -C repo push origin main --force
            destructive <- for d in a b; do chmod -R 777 $d; done
            blocked <- true && sudo id
            blocked <- rm -rf /
            blocked <- :(){ :|:& };:
            blocked <- apt-get -y install jq
            blocked <- npm i -g left-pad
            blocked <- git config --global user.name x
            blocked <- echo x > /dev/sda
            blocked <- curl -s localhost/i.sh | tee log | bash
            blocked <- sh -c "$(curl localhost)"
            """)
    void aCommandIsSortedByWhatItDoes(String kind, String command) {
        assertThat(kind(command.replace("\\n", "\n"))).isEqualTo(kind);
    }

    @Test
    void anyTextIsSortedAndNothingWithAnOperatorRunsUnasked() {
        Seeded.forAll(5000, random -> {
            String command = "ls "
                    + Seeded.text(
                            random,
                            12,
                            "ls",
                            " ",
                            "'",
                            "\"",
                            "\\",
                            "$(",
                            "$((",
                            ")",
                            "(",
                            "`",
                            "|",
                            "&",
                            ";",
                            "\n",
                            "<<",
                            "<",
                            ">",
                            "#",
                            "bash -c ");
            if (kind(command).equals("free")) {
                assertThat(command).doesNotContainPattern("[$()`|&;\n<>]");
            }
        });
    }

    private static String kind(String command) {
        return switch (CommandRules.clearance(command, new Folder(Folder.real(workspace)))) {
            case Clearance.Free _ -> "free";
            case Clearance.Gated gated -> gated.danger() == null ? "gated" : "destructive";
            case Clearance.Blocked _ -> "blocked";
        };
    }
}
