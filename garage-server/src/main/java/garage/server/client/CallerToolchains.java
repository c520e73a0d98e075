package garage.server.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.files.CredentialFiles;
import garage.core.files.Folder;
import garage.core.sandbox.Toolchains;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what a sandbox must mount so that the programs on the caller's {@code PATH} run. Runs none of them. */
final class CallerToolchains {
    private static final int MAX_LINK_DEPTH = 16;

    /** A directory that has one of these is one toolchain's own, and is mounted whole. */
    private static final List<String> INSTALLATION_MARKERS =
            List.of("pyvenv.cfg", "conda-meta", "include/node", "lib/modules", "pkg/tool", "bin/m2.conf", "Cellar");
    /** Matches the directory of one version under a version manager. */
    private static final Pattern MANAGED_VERSION = Pattern.compile(
            ".*/(\\.nvm/versions/[^/]+|\\.?[a-z]+env/versions|(\\.?asdf|mise)/installs/[^/]+|\\.sdkman/candidates/[^/]+|uv/python)/[^/]+");
    /** What is mounted beside any other {@code bin} directory, whose parent may be a project or hold private files. */
    private static final List<String> PREFIX_DIRECTORIES = List.of("lib", "lib64", "libexec", "include", "share");

    private static final List<String> VERSION_MANAGER_ENTRIES = List.of(
            "bin", "libexec", "lib", "shims", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d");
    private static final List<String> INSTALLATION_VARIABLES = List.of(
            "JAVA_HOME",
            "GRAALVM_HOME",
            "MAVEN_HOME",
            "M2_HOME",
            "GRADLE_HOME",
            "GOROOT",
            "DOTNET_ROOT",
            "ANDROID_HOME");
    private static final Pattern VERSION_VARIABLE =
            Pattern.compile("([A-Z]+ENV|(ASDF|MISE)_\\w+)_VERSION|RUSTUP_TOOLCHAIN");
    /** Kernel file systems, Windows drives under WSL, and snaps, which need their daemon. */
    private static final Pattern UNUSABLE_PATH =
            Pattern.compile("/(proc|sys|dev|etc|snap|mnt/[a-z])(/.*)?|/(var/)?tmp");

    private static final Pattern DEFAULT_BIN_DIRECTORY = Pattern.compile("(/usr)?/s?bin");
    private static final Pattern SYSTEM_PATH = Pattern.compile("/(usr|opt|s?bin|lib(32|64)?)(/.*)?");
    private static final Pattern SHEBANG = Pattern.compile("\\A#! ?(/[^\\s\\x00]+)");
    private static final Pattern BASE_INTERPRETER = Pattern.compile("(?m)^home ?= ?(/[^\\r\\n\\x00]+)");
    /** A line of {@code .tool-versions}, or of the {@code [tools]} table in a mise file. */
    private static final Pattern TOOL_VERSION = Pattern.compile("(?m)^([a-z][\\w-]*)(?: *= *[\"']| +)(\\w[\\w.+-]*)");

    private final Map<String, String> environment;
    private final Path home;
    private final Path dataDirectory;
    private final EmbeddedServer.@Nullable Project project;
    private final Set<Path> mounts = new TreeSet<>();
    private final Set<Path> searchPath = new LinkedHashSet<>();
    private final Map<String, String> variables = new HashMap<>();
    private final List<Path> maskedPaths = new ArrayList<>();
    private final Set<Path> visitedDirectories = new HashSet<>();

    private CallerToolchains(
            Map<String, String> environment, Path dataDirectory, EmbeddedServer.@Nullable Project project) {
        this.environment = environment;
        this.home = Folder.real(Path.of(environment.getOrDefault("HOME", System.getProperty("user.home"))));
        this.dataDirectory = Folder.real(dataDirectory);
        this.project = project == null || home.startsWith(project.root()) ? null : project;
    }

    static Toolchains discover(
            Map<String, String> environment, Path dataDirectory, EmbeddedServer.@Nullable Project project) {
        return new CallerToolchains(environment, dataDirectory, project).buildToolchains();
    }

    private Toolchains buildToolchains() {
        for (String entry : environment.getOrDefault("PATH", "").split(":", -1)) {
            if (entry.startsWith("/") && !UNUSABLE_PATH.matcher(entry).matches()) {
                addPathEntry(Path.of(entry).normalize());
            }
        }
        for (String name : INSTALLATION_VARIABLES) {
            getPathVariable(name).ifPresent(directory -> mountAsVariable(name, directory));
        }
        environment.forEach((name, value) -> {
            if (VERSION_VARIABLE.matcher(name).matches()) {
                variables.put(name, value);
            }
        });
        Map<Path, Path> workspaceLinks = Map.of();
        if (project != null && project.isCopied()) {
            var python = new PythonInstallations(mounts, project.root());
            maskedPaths.addAll(python.findInstalledCopies());
            workspaceLinks = python.buildEditableLinks();
        }
        var outermostMounts = mounts.stream()
                .filter(mount -> mounts.stream().noneMatch(other -> !other.equals(mount) && mount.startsWith(other)))
                .toList();
        return new Toolchains(outermostMounts, List.copyOf(searchPath), variables, maskedPaths, workspaceLinks);
    }

    private void addPathEntry(Path directory) {
        Path real = Folder.real(directory);
        if (project != null && project.isCopied() && real.startsWith(project.root())) {
            searchPath.add(project.root().relativize(real));
            if (!isInstallation(getParent(real))) {
                return;
            }
        }
        if (Files.isDirectory(real) && !holdsPrivateFiles(real)) {
            searchPath.add(directory);
            addProgramDirectory(directory);
        }
    }

    private void addProgramDirectory(Path directory) {
        if (DEFAULT_BIN_DIRECTORY.matcher(directory.toString()).matches() || !visitedDirectories.add(directory)) {
            return;
        }
        mount(directory);
        mountPrefix(directory);
        addVersionManager(directory);
        for (Path program : listDirectory(directory)) {
            if (Files.isRegularFile(program) && Files.isExecutable(program)) {
                addProgramDependencies(program, 0);
            }
        }
    }

    /** Mounts the target of a link, or the interpreter of a script. */
    private void addProgramDependencies(Path program, int depth) {
        Path dependency;
        try {
            if (Files.isSymbolicLink(program)) {
                dependency = Folder.real(requireNonNull(program.getParent()))
                        .resolve(Files.readSymbolicLink(program))
                        .normalize();
            } else {
                var shebang = SHEBANG.matcher(CredentialFiles.readPrefix(program));
                if (!shebang.find()) {
                    return;
                }
                dependency = Path.of(shebang.group(1));
            }
        } catch (IOException e) {
            return; // It was removed after the directory was listed.
        }
        if (depth < MAX_LINK_DEPTH && Files.isRegularFile(dependency) && Files.isExecutable(dependency)) {
            mountProgram(dependency);
            addProgramDependencies(dependency, depth + 1);
        }
    }

    private void mountProgram(Path program) {
        int packagesIndex = program.toString().indexOf("/node_modules/");
        if (program.startsWith("/nix/store")) {
            mount(Path.of("/nix/store"));
        } else if (packagesIndex >= 0) {
            mount(Path.of(program.toString().substring(0, packagesIndex), "node_modules"));
        } else {
            mount(program);
            mountPrefix(requireNonNull(program.getParent()));
        }
    }

    /** Mounts what the programs in {@code directory} may load from beside it. */
    private void mountPrefix(Path directory) {
        Path prefix = directory.getParent();
        if (prefix == null || !directory.endsWith("bin") || holdsPrivateFiles(Folder.real(prefix))) {
            return;
        }
        if (directory.startsWith("/nix/store") || Folder.real(prefix).startsWith("/nix/store")) {
            mount(Path.of("/nix/store"));
        }
        if (isInstallation(prefix)) {
            mount(prefix);
            var baseInterpreter = BASE_INTERPRETER.matcher(CredentialFiles.readPrefix(prefix.resolve("pyvenv.cfg")));
            if (baseInterpreter.find() && visitedDirectories.add(prefix)) {
                mountPrefix(Path.of(baseInterpreter.group(1)).normalize());
            }
        } else if (!Folder.real(prefix).equals(home.resolve(".local"))) {
            PREFIX_DIRECTORIES.forEach(name -> mount(prefix.resolve(name)));
        }
    }

    /** Shims and proxies find their toolchains under {@code $HOME} unless a variable names the directory. */
    private void addVersionManager(Path directory) {
        Path root = getParent(directory);
        String name = String.valueOf(root.getFileName()).replaceFirst("^\\.", "");
        if (directory.endsWith("shims") && !holdsPrivateFiles(Folder.real(root))) {
            VERSION_MANAGER_ENTRIES.forEach(entry -> mount(root.resolve(entry)));
            // This hook rewrites the shims after `pip install`, and makes pip fail where they are read-only.
            maskedPaths.add(root.resolve("pyenv.d/exec/pip-rehash.bash"));
            if (name.matches("[a-z]+env") && Files.isDirectory(root.resolve("versions"))) {
                variables.put(name.toUpperCase(Locale.ROOT) + "_ROOT", root.toString());
            } else if (name.equals("mise")) {
                variables.put("MISE_DATA_DIR", root.toString());
                variables.put("MISE_TRUSTED_CONFIG_PATHS", "/");
                addGlobalToolVersions("MISE");
            } else if (Files.isDirectory(root.resolve("installs"))) {
                variables.put("ASDF_DATA_DIR", root.toString());
                addGlobalToolVersions("ASDF");
            }
        }
        if (Files.exists(directory.resolve("rustup")) || directory.endsWith(".cargo/bin")) {
            mountAsVariable("RUSTUP_HOME", getPathVariable("RUSTUP_HOME").orElse(home.resolve(".rustup")));
        }
        if (name.equals("volta") || Files.exists(directory.resolve("volta-shim"))) {
            mountAsVariable("VOLTA_HOME", getPathVariable("VOLTA_HOME").orElse(home.resolve(".volta")));
        }
        if (Files.exists(directory.resolve("uv"))) {
            Path dataHome = getPathVariable("XDG_DATA_HOME").orElse(home.resolve(".local/share"));
            mountAsVariable(
                    "UV_PYTHON_INSTALL_DIR",
                    getPathVariable("UV_PYTHON_INSTALL_DIR").orElse(dataHome.resolve("uv/python")));
        }
        if (Folder.real(root).equals(home.resolve(".local"))) {
            for (Path library : listDirectory(root.resolve("lib"))) {
                if (Files.isDirectory(library.resolve("site-packages"))) {
                    mount(library);
                    variables.put("PYTHONUSERBASE", root.toString());
                }
            }
        }
    }

    /**
     * Passes the user's default versions as variables, since mise's global file may hold secrets. A variable overrides
     * a project's file, so none is set for a tool that the project pins.
     */
    private void addGlobalToolVersions(String variablePrefix) {
        var versions = readToolVersions(home.resolve(".tool-versions"));
        if (variablePrefix.equals("MISE")) {
            Path configHome = getPathVariable("XDG_CONFIG_HOME").orElse(home.resolve(".config"));
            versions.putAll(readToolVersions(configHome.resolve("mise/config.toml")));
        }
        if (project != null) {
            for (String name : List.of(".tool-versions", "mise.toml", ".mise.toml")) {
                versions.keySet()
                        .removeAll(
                                readToolVersions(project.root().resolve(name)).keySet());
            }
        }
        versions.forEach((tool, version) -> variables.put(
                variablePrefix + "_" + tool.toUpperCase(Locale.ROOT).replace('-', '_') + "_VERSION", version));
    }

    private static Map<String, String> readToolVersions(Path file) {
        String text = CredentialFiles.readPrefix(file);
        if (file.toString().endsWith(".toml")) {
            text = Stream.of(text.split("(?m)^(?=\\[)", -1))
                    .filter(table -> table.startsWith("[tools]"))
                    .findFirst()
                    .orElse("");
        }
        var versions = new HashMap<String, String>();
        TOOL_VERSION.matcher(text).results().forEach(line -> versions.put(line.group(1), line.group(2)));
        return versions;
    }

    private void mountAsVariable(String name, Path directory) {
        if (Files.isDirectory(directory) && !holdsPrivateFiles(Folder.real(directory))) {
            mount(directory);
            variables.put(name, directory.toString());
        }
    }

    /** Mounts {@code path} and its real path, since scripts name either. */
    private void mount(Path path) {
        Path real = Folder.real(path);
        if (!Files.exists(real) || holdsPrivateFiles(real) || (isInProject(real) && !isProjectInstallation(real))) {
            return;
        }
        for (Path name : List.of(path, real)) {
            boolean alreadyVisible = SYSTEM_PATH.matcher(name.toString()).matches() && !isInProject(name);
            // An installation in a system directory is listed so that its credentials are masked.
            boolean needsMasks = name.equals(real) && name.getNameCount() > 1 && isInstallation(name);
            if ((!alreadyVisible || needsMasks)
                    && !UNUSABLE_PATH.matcher(name.toString()).matches()) {
                mounts.add(name);
            }
        }
    }

    private boolean isInProject(Path path) {
        return project != null && path.startsWith(project.root());
    }

    /** Of a project that the sandbox has a copy of, only an environment such as {@code .venv} is mounted. */
    private boolean isProjectInstallation(Path path) {
        return project != null && project.isCopied() && isInstallation(path);
    }

    private boolean holdsPrivateFiles(Path realPath) {
        return home.startsWith(realPath)
                || dataDirectory.startsWith(realPath)
                || realPath.startsWith(dataDirectory)
                || (project != null && project.root().startsWith(realPath));
    }

    private boolean isInstallation(Path directory) {
        return !Folder.real(directory).equals(home.resolve(".local"))
                && (MANAGED_VERSION.matcher(directory.toString()).matches()
                        || INSTALLATION_MARKERS.stream().anyMatch(marker -> Files.exists(directory.resolve(marker))));
    }

    private Optional<Path> getPathVariable(String name) {
        return Optional.ofNullable(environment.get(name))
                .filter(value -> value.startsWith("/"))
                .map(value -> Path.of(value).normalize());
    }

    private static Path getParent(Path path) {
        return requireNonNullElse(path.getParent(), path);
    }

    /** Returns no entries if {@code directory} is missing or unreadable. */
    static List<Path> listDirectory(Path directory) {
        try (var entries = Files.list(directory)) {
            return entries.sorted().toList();
        } catch (IOException | UncheckedIOException e) {
            return List.of();
        }
    }
}
