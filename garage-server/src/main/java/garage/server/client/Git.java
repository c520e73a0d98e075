package garage.server.client;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.Text;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The user's own git, which knows their ignore rules and filters. Its output goes through files, since an interrupt does not end a pipe read. */
record Git(Path folder, Path scratch, Map<String, String> variables) {
    private static final List<String> PROGRAM = List.of(("git --literal-pathspecs -c core.hooksPath=/dev/null"
                    + " -c core.fsmonitor=false -c core.splitIndex=false -c core.safecrlf=false"
                    + " -c commit.gpgSign=false")
            .split(" ", -1));

    /** Returns what it printed, less the last newline. */
    String run(String... arguments) throws IOException, InterruptedException {
        Path output = scratch.resolve("git.out");
        pipe("", Redirect.to(output.toFile()), arguments);
        return new String(Files.readAllBytes(output), UTF_8).replaceFirst("\n\\z", "");
    }

    /** Returns the NUL-terminated records that it printed. These and {@code input} have one char for each byte. */
    List<String> runForRecords(String input, String... arguments) throws IOException, InterruptedException {
        Path output = scratch.resolve("git.out");
        pipe(input, Redirect.to(output.toFile()), arguments);
        String text = Files.readString(output, ISO_8859_1);
        return text.isEmpty()
                ? List.of()
                : List.of(text.replaceFirst("\0\\z", "").split("\0", -1));
    }

    /** @param input one char for each byte */
    void pipe(String input, Redirect output, String... arguments) throws IOException, InterruptedException {
        var command = new ArrayList<>(PROGRAM);
        command.addAll(List.of(arguments));
        Path errors = scratch.resolve("git.err");
        var builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectInput(Files.writeString(scratch.resolve("git.in"), input, ISO_8859_1)
                        .toFile())
                .redirectOutput(output)
                .redirectError(errors.toFile());
        var environment = builder.environment();
        // A hook that calls Garage has these set, perhaps for another repository.
        List.of("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
                .forEach(environment::remove);
        for (String role : List.of("AUTHOR", "COMMITTER")) {
            environment.put("GIT_" + role + "_NAME", "Garage");
            environment.put("GIT_" + role + "_EMAIL", "garage@localhost");
        }
        environment.putAll(variables);
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot run git; is it installed? (" + e.getMessage() + ")");
        }
        try {
            if (process.waitFor() != 0) {
                throw GarageException.invalid("git " + arguments[0] + " failed: "
                        + Text.tail(new String(Files.readAllBytes(errors), UTF_8).strip(), 1000));
            }
        } finally {
            if (!arguments[0].equals("apply")) { // Half a patch is worse than a short wait.
                process.destroy();
            }
            process.onExit().join();
        }
    }
}
