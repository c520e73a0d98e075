package garage.core.sandbox;

import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.WORKSPACE_ERROR;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Mount;
import garage.core.files.Name;
import garage.core.sandbox.git.GitGuard;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Starts the process tree of a sandbox, and checks it before any command runs there. */
final class Launcher {
    static final String PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    private static final Pattern CHILD_PID = Pattern.compile("\"child-pid\": (\\d+)");

    // bwrap --die-with-parent follows the thread that started it, so these threads never end.
    private static final Executor PARENTS = Executors.newFixedThreadPool(
            Runtime.getRuntime().availableProcessors(), Threads.daemons("garage-sandbox-parent-"));

    private final SandboxSettings settings;
    private final Path scratch;
    private final EtcCopy etc;
    private final @Nullable Bubblewrap bubblewrap;

    Launcher(SandboxSettings settings, Path scratch, List<Path> hidden) {
        this.settings = settings;
        this.scratch = scratch;
        try {
            bubblewrap = settings.mode() == SandboxSettings.Mode.NONE ? null : new Bubblewrap(settings, hidden);
        } catch (IOException e) {
            throw GarageException.invalid("sandbox.readOnlyPaths names a path that is not there: " + e.getMessage());
        }
        this.etc = new EtcCopy(scratch, homeInside(scratch));
    }

    /** Where the sandbox finds its home. */
    String homeInside(Path home) {
        return bubblewrap == null ? home.toString() : bubblewrap.getHomePath();
    }

    /** Empty when sandboxing is off. */
    Optional<String> getManagedWorkspacePath() {
        return Optional.ofNullable(bubblewrap).map(Bubblewrap::getManagedWorkspacePath);
    }

    ProcessTree launch(Folder workspace, Path home, Envelope envelope, Gateway gateway, @Nullable GitGuard gitGuard) {
        List<Mount> nestedMounts = gitGuard == null ? List.of() : gitGuard.getMounts();
        var sourceInodes =
                nestedMounts.stream().map(mount -> readInode(mount.source())).toList();
        Path socket = scratch.resolve(Ids.fresh("") + ".sock");
        ServerSocketChannel listener = null;
        try (var folder = workspace.open();
                var sockets = new Folder(scratch).open()) {
            listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            // Through the open folder, since a socket's path may have only 107 bytes.
            listener.bind(UnixDomainSocketAddress.of(sockets.path().resolve(socket.getFileName())), 1024);
            Files.createDirectories(home);
            Path copy = etc.current();
            var process = start(
                    bubblewrap == null
                            ? List.of(
                                    "perl",
                                    copy.resolve(EtcCopy.INIT).toString(),
                                    socket.getFileName().toString(),
                                    workspace.root().toString())
                            : bubblewrap.command(copy, socket, home, workspace, nestedMounts, envelope));
            var owned = listener;
            var _ = process.onExit().thenRun(() -> close(owned, socket));
            var tree = connect(
                    process,
                    listener,
                    bubblewrap == null ? dial(copy, socket) : dial(Path.of("/etc"), Path.of(Bubblewrap.SOCKET)),
                    gitGuard);
            // bwrap finds the workspace by its path, where a command in an enclosing workspace may have put a link.
            if (bubblewrap != null
                    && !(bubblewrap.getMountTargets(workspace).stream()
                                    .allMatch(target -> isSame(folder.path(), tree.inside(target)))
                            && sourceInodes.equals(readMountedInodes(tree, nestedMounts)))) {
                tree.kill("its workspace moved");
                throw new GarageException(WORKSPACE_ERROR, "The workspace was moved while its sandbox started");
            }
            tree.limitFiles((long) settings.maxFileMb() << 20);
            Thread.startVirtualThread(() -> gateway.serve(owned));
            return tree;
        } catch (IOException e) {
            if (listener != null) {
                close(listener, socket);
            }
            throw new GarageException(UNAVAILABLE, Bubblewrap.explain(String.valueOf(e.getMessage())));
        }
    }

    private static String dial(Path etc, Path socket) {
        return "perl " + Text.shellWord(etc.resolve(EtcCopy.DIAL).toString()) + " " + Text.shellWord(socket.toString());
    }

    private Process start(List<String> command) throws IOException {
        var builder = new ProcessBuilder(command).directory(scratch.toFile()).redirectInput(new File("/dev/null"));
        builder.environment().clear();
        builder.environment().put("PATH", PATH);
        var started = new CompletableFuture<Process>();
        PARENTS.execute(() -> {
            try {
                started.complete(builder.start());
            } catch (IOException | RuntimeException | Error e) {
                started.completeExceptionally(e);
            }
        });
        try {
            return started.join();
        } catch (CompletionException e) {
            throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
        }
    }

    private ProcessTree connect(Process process, ServerSocketChannel listener, String dial, @Nullable GitGuard gitGuard)
            throws IOException {
        // Out of an interrupt's reach: an interrupted accept can lose its connection, and bwrap killed as it starts can
        // leave its child waiting for ever.
        var accepted = new CompletableFuture<SocketChannel>();
        Thread.startVirtualThread(() -> {
            try {
                accepted.complete(listener.accept());
            } catch (IOException e) {
                accepted.completeExceptionally(e);
            }
        });
        SocketChannel socket;
        try {
            socket = accepted.orTimeout(2, TimeUnit.MINUTES).join();
        } catch (CompletionException e) {
            String complaint = available(process.getErrorStream());
            process.destroyForcibly();
            throw new IOException(complaint, e);
        }
        var pid = CHILD_PID.matcher(available(process.getInputStream()));
        var init = pid.find() ? ProcessHandle.of(Long.parseLong(pid.group(1))).orElse(null) : null;
        if (bubblewrap != null && init == null) {
            socket.close();
            throw new IOException("its first process ended at once");
        }
        process.getInputStream().close();
        process.getErrorStream().close();
        return new ProcessTree(process, init, socket, dial, gitGuard);
    }

    /** What the pipe holds now: a read that waited would hold a carrier thread. */
    private static String available(InputStream pipe) throws IOException {
        return new String(pipe.readNBytes(pipe.available()), UTF_8);
    }

    /** Follows no link in {@code path}. */
    private static long readInode(Path path) {
        try (var parent = Folder.above(path).open()) {
            return parent.stat(Name.of(String.valueOf(path.getFileName())))
                    .filter(stat -> stat.kind() != FileKind.LINK)
                    .orElseThrow(
                            () -> new GarageException(WORKSPACE_ERROR, path + " was moved while the sandbox started"))
                    .stamp()
                    .inode();
        }
    }

    /** Returns an empty list if a mount point is missing. */
    private static List<Object> readMountedInodes(ProcessTree tree, List<Mount> mounts) {
        var inodes = new ArrayList<Object>();
        try {
            for (var mount : mounts) {
                inodes.add(Files.getAttribute(tree.inside(mount.path()), "unix:ino", LinkOption.NOFOLLOW_LINKS));
            }
            return List.copyOf(inodes);
        } catch (IOException e) {
            return List.of();
        }
    }

    private static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException e) {
            return false;
        }
    }

    private static void close(ServerSocketChannel listener, Path socket) {
        try {
            listener.close();
            Files.deleteIfExists(socket);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
