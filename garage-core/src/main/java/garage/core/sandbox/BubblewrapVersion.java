package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Threads;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/** A version of bubblewrap, and what Garage may assume of it. */
public record BubblewrapVersion(int major, int minor) {
    private static final Pattern VERSION = Pattern.compile("(\\d{1,6})\\.(\\d{1,6})");
    private static final CompletableFuture<BubblewrapVersion> INSTALLED =
            CompletableFuture.supplyAsync(BubblewrapVersion::detectVersion, Threads.PLATFORM);

    /** Initializes this class, which asks {@code bwrap} in the background. */
    static void startDetection() {}

    /** Returns 0.0 if {@code bwrap} is missing, which a launch then reports. */
    public static BubblewrapVersion getInstalled() {
        return INSTALLED.join();
    }

    boolean canDisableUserNamespaces() {
        return major > 0 || minor >= 8;
    }

    /** Earlier versions can follow a symbolic link in a mount point's path out of the sandbox. */
    public boolean resolvesMountPointsSafely() {
        return major > 0 || minor >= 12;
    }

    private static BubblewrapVersion detectVersion() {
        try (var output = new ProcessBuilder("bwrap", "--version").start().getInputStream()) {
            var version = VERSION.matcher(new String(output.readAllBytes(), UTF_8));
            return version.find()
                    ? new BubblewrapVersion(Integer.parseInt(version.group(1)), Integer.parseInt(version.group(2)))
                    : new BubblewrapVersion(0, 0);
        } catch (IOException e) {
            return new BubblewrapVersion(0, 0);
        }
    }
}
