package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.Threads;
import garage.core.files.Libc;
import garage.core.sandbox.git.GitGuard;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A started sandbox: its first process and all beneath it. */
final class ProcessTree {
    private static final Logger logger = LoggerFactory.getLogger(ProcessTree.class);
    private static final int RLIMIT_FSIZE = 1;
    private static final int RLIMIT_CORE = 4;
    private static final Pattern USE = Pattern.compile("^(Threads|RssAnon|RssShmem):\\s+(\\d+)", Pattern.MULTILINE);

    record Use(int threads, long bytes) {}

    private final Process launcher;
    private final @Nullable ProcessHandle init;
    private final InitLink link;
    private final String dial;
    private final @Nullable GitGuard gitGuard;
    private volatile Use lastUse = new Use(0, 0);

    /** @param init the first process of the PID namespace, or null with no isolation */
    ProcessTree(
            Process launcher,
            @Nullable ProcessHandle init,
            SocketChannel socket,
            String dial,
            @Nullable GitGuard gitGuard) {
        this.gitGuard = gitGuard;
        this.dial = dial;
        this.launcher = launcher;
        this.init = init;
        this.link = new InitLink(socket, this::kill, gitGuard);
        if (gitGuard != null) {
            var _ = launcher.onExit().thenRunAsync(this::closeGitGuard, Threads.PLATFORM);
        }
        Thread.startVirtualThread(link::listen);
    }

    InitLink link() {
        return link;
    }

    /** The start of a command line that runs {@code garage-dial.pl} in this sandbox. */
    String dial() {
        return dial;
    }

    /** A path as the sandbox sees it. */
    Path inside(String path) {
        return Path.of("/proc/" + requireNonNull(init).pid() + "/root" + path);
    }

    void limitFiles(long bytes) {
        setLimit(RLIMIT_FSIZE, bytes);
        setLimit(RLIMIT_CORE, 0);
    }

    long getRootPid() {
        return init == null ? launcher.pid() : init.pid();
    }

    /** The result of the last {@link #measure}. */
    Use getLastUse() {
        return lastUse;
    }

    boolean hasRunningCommands() {
        return link.isOpen() && (link.isBusy() || lastUse.threads() > 1);
    }

    /** What its processes hold, with the files that it keeps in memory. */
    Use measure() {
        var use = readUse();
        if (gitGuard != null && use.threads() == 1 && lastUse.threads() > 1) {
            Thread.startVirtualThread(gitGuard::checkWorkspace); // A background process may just have ended.
        }
        lastUse = use;
        return use;
    }

    private Use readUse() {
        if (init == null) {
            return new Use(launcher.descendants().findAny().isPresent() ? 2 : 1, 0);
        }
        int threads = 0;
        long bytes = 0;
        for (String pid : requireNonNullElse(inside("/proc").toFile().list(), new String[0])) {
            for (var field = USE.matcher(status(pid)); field.find(); ) {
                if (field.group(1).equals("Threads")) {
                    threads += Integer.parseInt(field.group(2));
                } else {
                    bytes += Long.parseLong(field.group(2)) * 1024;
                }
            }
        }
        for (String mount : List.of("/tmp", "/dev")) {
            var memory = inside(mount).toFile();
            bytes += Math.max(0, memory.getTotalSpace() - memory.getFreeSpace());
        }
        return new Use(threads, bytes);
    }

    /** The kernel ends every process of a PID namespace with its first. Unisolated, the init does so as the link closes. */
    void kill(String reason) {
        link.close(reason);
        if (init != null) {
            init.destroyForcibly();
        }
    }

    /** Waits until no process of it is left, or for a while if one is stuck in the kernel. */
    void awaitEnd() {
        launcher.onExit().completeOnTimeout(launcher, 5, TimeUnit.SECONDS).join();
        closeGitGuard();
    }

    Optional<GitGuard> getGitGuard() {
        return Optional.ofNullable(gitGuard);
    }

    private void closeGitGuard() {
        if (gitGuard != null) {
            gitGuard.close().forEach(logger::warn);
        }
    }

    private String status(String pid) {
        try {
            return Character.isDigit(pid.charAt(0))
                    ? Files.readString(inside("/proc/" + pid + "/status"), ISO_8859_1)
                    : "";
        } catch (IOException e) {
            return ""; // It has just exited.
        }
    }

    /** Fails only where the server's own limit is lower already. */
    private void setLimit(int resource, long value) {
        try (var arena = Arena.ofConfined()) {
            Libc.PRLIMIT.call(
                    arena,
                    getRootPid(),
                    resource,
                    arena.allocateFrom(ValueLayout.JAVA_LONG, value, value).address(),
                    0);
        }
    }
}
