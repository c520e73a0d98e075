package garage.templates.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;

/** A repository in the hands of the real git. */
record Repo(Path folder) {
    static Repo init(Path folder) throws IOException {
        var repo = new Repo(Files.createDirectories(folder));
        repo.git("init", "-q", "-b", "main", "--template=");
        return repo;
    }

    static ProcessBuilder process(String... arguments) {
        var command = new ArrayList<>(List.of("git", "-c", "user.name=Test", "-c", "user.email=test@example.com"));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command);
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().put("GIT_CONFIG_NOSYSTEM", "1");
        builder.environment().put("GIT_TERMINAL_PROMPT", "0");
        return builder;
    }

    String git(String... arguments) throws IOException {
        return git(new byte[0], arguments);
    }

    String git(byte[] input, String... arguments) throws IOException {
        var process = process(arguments)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (var in = process.getOutputStream()) {
            in.write(input);
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        assertThat(process.onExit().join().exitValue())
                .as("git %s: %s", List.of(arguments), output)
                .isZero();
        return output;
    }

    /** From paths and their texts, in turn. */
    String commit(String... files) throws IOException {
        for (int i = 0; i < files.length; i += 2) {
            Files.createDirectories(folder.resolve(files[i]).getParent());
            Files.writeString(folder.resolve(files[i]), files[i + 1]);
        }
        git("add", "-A");
        git("commit", "-q", "--allow-empty", "-m", "Change");
        return head();
    }

    void submodule(String name, String path, String url, String commit) throws IOException {
        git("config", "-f", ".gitmodules", "submodule." + name + ".path", path);
        git("config", "-f", ".gitmodules", "submodule." + name + ".url", url);
        Files.createDirectories(folder.resolve(path));
        git("update-index", "--add", "--cacheinfo", "160000," + commit + "," + path);
        commit();
    }

    String blob(String text) throws IOException {
        return git(text.getBytes(UTF_8), "hash-object", "-w", "--stdin");
    }

    /** From a mode and name, then an id, in turn. Nothing is checked. */
    String tree(String... entries) throws IOException {
        var raw = new ByteArrayOutputStream();
        for (int i = 0; i < entries.length; i += 2) {
            raw.writeBytes((entries[i] + "\0").getBytes(ISO_8859_1));
            raw.writeBytes(HexFormat.of().parseHex(entries[i + 1]));
        }
        return git(raw.toByteArray(), "hash-object", "-w", "--literally", "-t", "tree", "--stdin");
    }

    void commitTree(String tree) throws IOException {
        git("update-ref", "HEAD", git("commit-tree", "-m", "Change", tree));
    }

    String head() throws IOException {
        return git("rev-parse", "HEAD");
    }

    String read(String path) throws IOException {
        return Files.readString(folder.resolve(path));
    }

    void assertSound() throws IOException {
        assertThat(git("status", "--porcelain")).isEmpty();
        git("fsck", "--full");
    }

    void assertNoFileHolds(String text) throws IOException {
        try (var files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file, ISO_8859_1))
                        .as(file.toString())
                        .doesNotContain(text);
            }
        }
    }
}
