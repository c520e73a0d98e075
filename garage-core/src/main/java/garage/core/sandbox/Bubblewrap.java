package garage.core.sandbox;

import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.files.Mount;
import garage.core.net.EgressProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The walls of a sandbox, as a {@code bwrap} command line. */
final class Bubblewrap {
    static final int USER = 1000;

    private static final List<String> SYSTEM_DIRECTORIES =
            List.of("/usr", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64");

    static final String SOCKET = "/run/garage.sock";
    private static final String CURE =
            " Garage runs no command without isolation. Install bubblewrap; on Ubuntu 24.04 and later"
                    + " load AppArmor's bwrap-userns-restrict profile; in a container allow user namespaces and a new /proc."
                    + " docs/security.md has the steps.";

    private final List<String> walls = new ArrayList<>();
    private final List<String> covers = new ArrayList<>();
    private final List<Path> taken = new ArrayList<>(
            Stream.of("/proc", "/dev", "/etc", "/var/tmp", SOCKET).map(Path::of).toList());
    private final String managedWorkspacePath;
    private final String homePath;
    private final ToolchainMasks masks;

    /** @param hidden the server's own folders, to be covered where they lie under a visible one */
    Bubblewrap(SandboxSettings settings, List<Path> hidden) throws IOException {
        BubblewrapVersion.startDetection();
        add("bwrap --unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-net --unshare-cgroup-try");
        add("--cap-drop ALL --new-session --die-with-parent --as-pid-1 --hostname sandbox --info-fd 1");
        add("--uid %d --gid %d --proc /proc --dev /dev --tmpfs /tmp --symlink /tmp /var/tmp".formatted(USER, USER));
        var visible = new ArrayList<Path>();
        for (String name : SYSTEM_DIRECTORIES) {
            var path = Path.of(name);
            if (Files.isSymbolicLink(path) && path.toRealPath().startsWith("/usr")) {
                walls.addAll(List.of("--symlink", Files.readSymbolicLink(path).toString(), name));
            } else if (Files.isDirectory(path)) {
                visible.add(path);
            }
        }
        var toolchains = settings.toolchains();
        visible.addAll(toolchains.readOnlyPaths());
        // A mount point inside a writable mount could be redirected by a link that a command put there.
        var hostPaths = Stream.of(visible, hidden, List.of(Path.of(System.getProperty("user.home"))))
                .flatMap(List::stream)
                .toList();
        managedWorkspacePath = selectFreePath("/workspace", "/garage/workspace", hostPaths);
        homePath = selectFreePath("/home/agent", "/garage/home", hostPaths);
        taken.addAll(visible);
        taken.add(Path.of(homePath));
        for (Path path : visible) {
            walls.addAll(List.of("--ro-bind", path.toString(), path.toString()));
            Path real = path.toRealPath();
            int firstCoverIndex = covers.size(); // This mount hides the earlier covers beneath it.
            for (Path secret : new TreeSet<>(hidden)) { // A folder before those in it.
                if (secret.startsWith(real)) {
                    String cover = path.resolve(real.relativize(secret)).toString();
                    if (covers.stream().skip(firstCoverIndex).noneMatch(Path.of(cover)::startsWith)) {
                        walls.addAll(List.of("--tmpfs", cover));
                        covers.add(cover);
                    }
                }
            }
        }
        toolchains.workspaceLinks().forEach((link, target) -> {
            walls.addAll(List.of("--symlink", managedWorkspacePath + "/" + target, link.toString()));
        });
        masks = new ToolchainMasks(toolchains, visible, hidden);
    }

    /** Whether every sandbox sees {@code path}, with no setting. */
    static boolean isSystemPath(Path path) {
        return SYSTEM_DIRECTORIES.stream().anyMatch(path::startsWith);
    }

    private static String selectFreePath(String preferred, String fallback, List<Path> hostPaths) {
        return hostPaths.stream().anyMatch(path -> path.startsWith(preferred)) ? fallback : preferred;
    }

    String getHomePath() {
        return homePath;
    }

    static String explain(String failure) {
        return "The sandbox cannot start: " + failure.strip().replaceFirst("\\.?$", ".") + CURE;
    }

    String getManagedWorkspacePath() {
        return managedWorkspacePath;
    }

    /** @param nestedMounts made after the workspace's, in order */
    List<String> command(
            Path etc, Path socket, Path home, Folder workspace, List<Mount> nestedMounts, Envelope envelope) {
        if (workspace.root().startsWith(homePath)) {
            throw GarageException.invalid(
                    "Cannot attach " + workspace.root() + ": the sandbox's home directory is " + homePath);
        }
        var command = new ArrayList<>(walls);
        command.addAll(masks.buildArguments(etc));
        command.addAll(List.of("--ro-bind", etc.toString(), "/etc"));
        command.addAll(List.of("--ro-bind", socket.toString(), SOCKET));
        command.addAll(List.of("--bind", home.toString(), homePath));
        for (var mount : workspace.mounts()) {
            if (!mount.source().equals(workspace.root())) {
                command.addAll(List.of(
                        mount.writable() ? "--bind" : "--ro-bind",
                        mount.source().toString(),
                        mount.path()));
            }
        }
        // Last: it may lie under /tmp.
        var targets = getMountTargets(workspace);
        for (String target : targets) {
            command.addAll(List.of(
                    envelope.readOnly() ? "--ro-bind" : "--bind",
                    workspace.root().toString(),
                    target));
        }
        for (var mount : nestedMounts) {
            if (Path.of(mount.path()).startsWith(homePath)) {
                throw GarageException.invalid(
                        "Cannot mount " + mount.path() + ": the sandbox's home directory is " + homePath);
            }
            command.addAll(List.of(
                    mount.writable() ? "--bind" : "--ro-bind", mount.source().toString(), mount.path()));
        }
        // In a box, the steps saw the same path.
        if (envelope.alias() != null && targets.contains(workspace.root().toString())) {
            // An attached directory can be a copy of a snapshot, whose steps ran at the constant path.
            Stream.of(envelope.alias(), managedWorkspacePath)
                    .filter(alias -> isFree(Path.of(alias), targets))
                    .forEach(alias -> command.addAll(List.of("--symlink", workspace.shown(), alias)));
        }
        covers.forEach(cover -> command.addAll(List.of("--remount-ro", cover)));
        command.addAll(List.of("--remount-ro", "/", "--chdir", "/"));
        if (BubblewrapVersion.getInstalled()
                .canDisableUserNamespaces()) { // In a namespace of its own a command could mount memory that nothing
            // counts.
            command.add("--disable-userns");
        }
        command.addAll(
                List.of("perl", "/etc/" + EtcCopy.INIT, SOCKET, workspace.shown(), String.valueOf(EgressProxy.PORT)));
        return command;
    }

    /** A managed workspace is also mounted at its host path, which the API reports. */
    List<String> getMountTargets(Folder workspace) {
        return workspace.mount(Sandboxes.MANAGED_MOUNT).isPresent()
                ? List.of(workspace.shown(), workspace.root().toString())
                : List.of(workspace.shown());
    }

    /** A workspace's former path may lie where no link can be made. */
    private boolean isFree(Path alias, List<String> mountTargets) {
        boolean covered = covers.stream().anyMatch(alias::startsWith);
        return !Path.of("/tmp").startsWith(alias)
                && Stream.concat(mountTargets.stream().map(Path::of), covered ? Stream.empty() : taken.stream())
                        .noneMatch(path -> alias.startsWith(path) || path.startsWith(alias));
    }

    private void add(String words) {
        walls.addAll(List.of(words.split(" ", -1)));
    }
}
