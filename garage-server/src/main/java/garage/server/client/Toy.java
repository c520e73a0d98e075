package garage.server.client;

import garage.server.client.CannedModel.Call;
import garage.server.client.CannedModel.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A repository of two files with one failing test, and the script that fixes it. It needs only sh. */
public final class Toy {
    private static final String TEST = "sh test.sh";

    public static final Script FIX = new Script(
            "The test in test.sh fails. Fix the bug in add.sh, and leave the test as it is.",
            List.of(
                    new Call("bash", Map.of("command", TEST)),
                    new Call("read", Map.of("path", "add.sh")),
                    new Call("edit", Map.of("path", "add.sh", "old_string", "$1 - $2", "new_string", "$1 + $2")),
                    new Call("bash", Map.of("command", TEST))),
            """
            ## RESULT
            status: done
            summary: add subtracted its arguments. Now it adds them.
            files_changed: add.sh
            tests: sh test.sh passes
            """);

    private Toy() {}

    public static WorkingTree create(Path scratch) throws IOException, InterruptedException {
        Path folder = Files.createDirectory(scratch.resolve("toy"));
        Files.writeString(folder.resolve("add.sh"), """
                add() {
                  echo $(($1 - $2))
                }
                """);
        Files.writeString(folder.resolve("test.sh"), """
                . ./add.sh
                sum=$(add 2 3)
                [ "$sum" = 5 ] || { echo "FAIL: add 2 3 gave $sum"; exit 1; }
                echo ok
                """);
        var git = new Git(folder, scratch, Map.of());
        git.run("init", "--quiet");
        git.run("add", "--force", ".");
        git.run("commit", "--quiet", "-m", "Add two numbers");
        return new WorkingTree(folder, scratch, scratch);
    }

    public static Delegation.Order request(int minutes) {
        return new Delegation.Order(FIX.prompt(), Map.of("test_command", TEST, "timeout_minutes", minutes), 1, null);
    }
}
