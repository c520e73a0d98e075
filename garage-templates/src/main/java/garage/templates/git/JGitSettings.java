package garage.templates.git;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.storage.file.FileBasedConfig;
import org.eclipse.jgit.storage.file.WindowCacheConfig;
import org.eclipse.jgit.util.FS;
import org.eclipse.jgit.util.SystemReader;
import org.jspecify.annotations.Nullable;

/** Cuts JGit off from the host's and the user's git configuration, which it would run {@code git} to find. */
final class JGitSettings extends SystemReader.Delegate {
    private JGitSettings() {
        super(SystemReader.getInstance());
    }

    static void install() {
        SystemReader.setInstance(new JGitSettings());
        var cache = new WindowCacheConfig();
        cache.setStreamFileThreshold(8 << 20);
        cache.setPackedGitWindowSize(64 << 10);
        cache.setExposeStatsViaJmx(false);
        cache.install();
    }

    @Override
    public @Nullable String getenv(String variable) {
        return variable.startsWith("GIT_") || variable.startsWith("XDG_") ? null : super.getenv(variable);
    }

    @Override
    public FileBasedConfig openUserConfig(@Nullable Config parent, FS fs) {
        return new Blank(fs);
    }

    @Override
    public FileBasedConfig openSystemConfig(@Nullable Config parent, FS fs) {
        return new Blank(fs);
    }

    @Override
    public FileBasedConfig openJGitConfig(@Nullable Config parent, FS fs) {
        return new Blank(fs);
    }

    private static final class Blank extends FileBasedConfig {
        Blank(FS fs) {
            super(null, null, fs);
        }

        @Override
        public void load() {}

        @Override
        public void save() {}

        @Override
        public boolean isOutdated() {
            return false;
        }

        /** Told nothing, JGit spends seconds measuring each file system's clock. Linux's ticks at least this often. */
        @Override
        public long getTimeUnit(String section, String subsection, String name, long otherwise, TimeUnit unit) {
            return section.equals("filesystem") ? unit.convert(Duration.ofMillis(10)) : otherwise;
        }
    }
}
