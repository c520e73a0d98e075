package garage.server.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.net.Http;
import garage.core.sandbox.BubblewrapVersion;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.Sandboxes;
import garage.server.settings.Settings;
import garage.templates.TokenService;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Starts a real sandbox, and compares the programs that it finds with those on this user's {@code PATH}. */
record SandboxChecks(Settings settings, Path data, Map<String, String> environment, Consumer<Finding> report) {
    private static final List<String> PROGRAMS = List.of(
            "git", "gcc", "make", "node", "npm", "pnpm", "bun", "deno", "python3", "uv", "java", "mvn", "gradle", "go",
            "cargo", "ruby", "php", "dotnet");

    /** Folders that hold credentials beside their programs. */
    private static final Set<String> MIXED = Set.of(".local", ".cargo", ".config", ".dotnet");

    void run(Http http) throws IOException, InterruptedException {
        Path scratch = Files.createTempDirectory("garage-doctor").toRealPath();
        var hidden = new ArrayList<Path>();
        for (Path own : List.of(data, settings.workspaceRoot())) {
            if (Files.exists(own)) {
                hidden.add(own.toRealPath());
            }
        }
        try (var sandboxes = new Sandboxes(
                settings.sandbox(), scratch, hidden, http, new TokenService(null, http, Clock.systemUTC()))) {
            if (!sandboxes.isolates()) {
                report.accept(Finding.warn(
                        "sandbox",
                        "Off: commands run as this user, with its files and network",
                        "Take out sandbox.mode and GLORP_GARAGE_SANDBOX."));
                return;
            }
            var problem = sandboxes.probe();
            // What follows the cause is advice for any machine, and here there is better.
            report.accept(problem.map(why -> Finding.fail(
                            "sandbox",
                            why.replaceFirst("(?s) Garage runs no command.*", ""),
                            new Host(Path.of("/")).cure()))
                    .orElse(Finding.ok("sandbox", "A command ran in bubblewrap")));
            if (problem.isEmpty()) {
                if (!BubblewrapVersion.getInstalled().resolvesMountPointsSafely()) {
                    report.accept(
                            Finding.warn(
                                    "sandbox",
                                    "bubblewrap before 0.12.0 can follow a symbolic link out of a sandbox while it mounts (CVE-2026-87766)",
                                    "Upgrade to 0.12.0 or later. Until then, Garage refuses a launch whose mount points a running command could change."));
                }
                var workspace = new Folder(Files.createDirectory(scratch.resolve("workspace")));
                toolchains(sandboxes.open("", workspace, scratch.resolve("home"), Map.of(), () -> Envelope.DEFAULT));
            }
        } catch (GarageException e) {
            report.accept(Finding.fail("sandbox", e.getMessage(), "No command can run until that is put right."));
        } finally {
            new Folder(scratch).remove();
        }
    }

    private void toolchains(Sandbox sandbox) throws IOException, InterruptedException {
        var seen = new ArrayList<String>();
        var unseen = new LinkedHashMap<Path, List<String>>();
        for (String program : PROGRAMS) {
            String inside = ask(sandbox, "readlink -e \"$(type -P " + program + ")\"");
            var outside = onPath(program);
            if (!inside.isEmpty()) {
                seen.add(program);
            }
            if (outside.isPresent() && !outside.get().toRealPath().toString().equals(inside)) {
                unseen.computeIfAbsent(requireNonNull(outside.get().getParent()), _ -> new ArrayList<>())
                        .add(program);
            }
        }
        report.accept(Finding.ok(
                "toolchains",
                "The sandbox has " + (seen.isEmpty() ? "none of the usual ones" : String.join(", ", seen))));
        for (var entry : unseen.entrySet()) {
            report.accept(Finding.warn(
                    "toolchains",
                    "The sandbox does not get "
                            + entry.getValue().stream()
                                    .map(program -> seen.contains(program) ? program + " (it has another)" : program)
                                    .collect(joining(", "))
                            + " from " + entry.getKey(),
                    cure(sandbox, entry.getKey(), entry.getValue())));
        }
        for (Path folder : settings.sandbox().toolchains().path()) {
            if (!sees(sandbox, folder)) {
                report.accept(Finding.warn(
                        "toolchains",
                        "sandbox.path has " + folder + ", which the sandbox cannot see",
                        "Add it to sandbox.readOnlyPaths too."));
            }
        }
    }

    private String cure(Sandbox sandbox, Path folder, List<String> programs) throws IOException, InterruptedException {
        var needed = new TreeSet<Path>();
        for (String program : programs) {
            Path real = requireNonNull(folder.resolve(program).toRealPath().getParent());
            for (Path bin : List.of(folder, real)) {
                if (!sees(sandbox, bin)) {
                    needed.add(installation(bin));
                }
            }
        }
        var section = new LinkedHashMap<String, List<String>>();
        if (!needed.isEmpty()) {
            section.put(
                    "readOnlyPaths",
                    needed.stream()
                            .filter(path ->
                                    needed.stream().noneMatch(other -> !other.equals(path) && path.startsWith(other)))
                            .map(Path::toString)
                            .toList());
        }
        section.put("path", List.of(folder.toString()));
        return "If agents need that, add to \"sandbox\" in garage.json"
                + (needed.isEmpty() ? "" : " (every tenant can then read those folders)") + ":\n  "
                + Json.text(section);
    }

    /** A program mostly needs the libraries beside its folder, but a home must never be shown for their sake. */
    private Path installation(Path bin) {
        Path above = bin.getParent();
        return above == null
                        || above.getNameCount() < 2
                        || !(bin.endsWith("bin") || bin.endsWith("shims"))
                        || Path.of(environment.getOrDefault("HOME", "/")).startsWith(above)
                        || MIXED.contains(above.getFileName().toString())
                ? bin
                : above;
    }

    private Optional<Path> onPath(String program) {
        return Pattern.compile(":")
                .splitAsStream(environment.getOrDefault("PATH", ""))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> Path.of(folder, program).normalize())
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    private static boolean sees(Sandbox sandbox, Path folder) throws InterruptedException {
        return !ask(sandbox, "ls -A " + Text.shellWord(folder + "/") + " | head -1")
                .isEmpty();
    }

    private static String ask(Sandbox sandbox, String command) throws InterruptedException {
        return sandbox.run(command, Duration.ofSeconds(30)).stdout().strip();
    }
}
