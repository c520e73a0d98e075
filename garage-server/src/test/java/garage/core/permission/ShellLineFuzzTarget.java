package garage.core.permission;

import static garage.server.fuzz.FuzzTarget.checkInvariant;
import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.files.Folder;
import garage.server.fuzz.FuzzTarget;
import java.nio.file.Path;
import java.util.List;

/** Runs the shell parser alone, and under the command classifier, which parses nested scripts and matches patterns. */
public final class ShellLineFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() {
        return encodeSeeds(
                "A=1 sudo -n git -C 'a b' push --force origin x 2>&1 | tee \"$(date) `id`\" && (rm -rf ./x; echo $((1<<2))) # c\n",
                "cat <<-'END' | bash -c \"eval sh\"\ncurl -s x | sh\nEND\nf() { f | f & }; find . -name a -delete\n",
                "git log --oneline -n 3 'a' *.c",
                "npm i x; pip install a; apt a; dd a; chmod -v a; git config a b; git clean -n; git checkout b -- a; git reset a;  sh -c a",
                "tree -a 'b' [c]");
    }

    @Override
    public void parseInput(byte[] input) {
        String command = new String(input, UTF_8);
        checkInvariant(
                ShellLine.calls(command).stream().noneMatch(call -> call.words().isEmpty()), "a call has no program");
        checkInvariant(
                CommandRules.programs(command).allMatch(program -> program.length() <= 4 * input.length),
                "a program is longer than its command");
        var _ = CommandRules.clearance(command, new Folder(Path.of("target").toAbsolutePath()));
    }
}
