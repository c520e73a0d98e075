package garage.core.sandbox;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * What the operator allows every sandbox.
 *
 * @param maxProcesses threads count too
 * @param maxIdle sandboxes kept with nothing running in them; past it, the longest unused are stopped
 */
public record SandboxSettings(
        Mode mode,
        Toolchains toolchains,
        int maxProcesses,
        int maxMemoryMb,
        int maxFileMb,
        int maxIdle,
        Layout layout) {
    public static final SandboxSettings DEFAULTS =
            new SandboxSettings(Mode.BUBBLEWRAP, List.of(), List.of(), 2048, 4096, 8192, 256);

    public SandboxSettings(
            Mode mode,
            List<Path> readOnlyPaths,
            List<Path> path,
            int maxProcesses,
            int maxMemoryMb,
            int maxFileMb,
            int maxIdle) {
        this(
                mode,
                Toolchains.of(readOnlyPaths, path, Map.of()),
                maxProcesses,
                maxMemoryMb,
                maxFileMb,
                maxIdle,
                Layout.USUAL);
    }

    public SandboxSettings with(Layout other) {
        return new SandboxSettings(mode, toolchains, maxProcesses, maxMemoryMb, maxFileMb, maxIdle, other);
    }

    /** Returns these settings with {@code additional} after the operator's own toolchains. */
    public SandboxSettings addToolchains(Toolchains additional) {
        return new SandboxSettings(
                mode, toolchains.merge(additional), maxProcesses, maxMemoryMb, maxFileMb, maxIdle, layout);
    }

    public enum Mode {
        BUBBLEWRAP,
        NONE
    }
}
