package garage.core.permission;

import garage.core.Ids;
import garage.core.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a tool call needs before it may run. */
public sealed interface Clearance {
    Clearance FREE = new Free();

    record Free() implements Clearance {}

    /**
     * @param key what a person's answer is remembered under
     * @param danger why the call must also be confirmed every time, if it must
     * @param paths the files that it changes, if its input does not name just one
     */
    record Gated(String key, @Nullable String danger, List<String> paths) implements Clearance {
        public Gated changing(List<String> files) {
            return new Gated(key, danger, files);
        }
    }

    record Blocked(String reason) implements Clearance {}

    /** The key names the whole subject, yet stays short enough for a URL. */
    static Gated gated(String tool, String subject, @Nullable String danger) {
        String name = subject.length() <= 200
                ? subject
                : Text.head(subject, 160) + Ids.sha256(subject).substring(0, 32);
        return new Gated(tool + ":" + name, danger, List.of());
    }

    static Gated patching(List<String> paths) {
        return gated("apply_patch", String.join(",", paths), null).changing(paths);
    }
}
