package garage.templates.box;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.GarageException.require;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.Ids;
import garage.core.sandbox.Layout;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** {@code glovebox.json}: a box with its defaults filled in. */
@JsonNaming(SnakeCaseStrategy.class)
public record Manifest(
        String name,
        String version,
        String base,
        Map<String, Layout.Place> fs,
        Map<String, Variable> env,
        Packages packages,
        Limits limits,
        Policies storagePolicy,
        String keyFingerprint,
        int protocolVersion) {
    public static final int PROTOCOL = 1;
    public static final String INPUT = "input";
    public static final String OUTPUT = "output";

    @JsonInclude(NON_NULL)
    public record Variable(
            @Nullable Boolean required,
            @Nullable Boolean secret,
            @JsonProperty("default") @Nullable String fallback,
            @Nullable String description) {
        public Variable {
            required = Boolean.TRUE.equals(required);
            require(
                    fallback == null || !Boolean.TRUE.equals(secret),
                    "`default` would put a secret in the built files; set it where the box runs");
        }
    }

    /** Only the timeout is enforced. The others are told to the agent and to clients. */
    @JsonInclude(NON_NULL)
    public record Limits(
            @Nullable String cpu,
            @Nullable String memory,
            @Nullable String timeout) {
        public Limits {
            if (timeout != null) {
                Quantities.duration(timeout, "timeout");
            }
        }

        public Optional<Duration> perPrompt() {
            return Optional.ofNullable(timeout).map(text -> Quantities.duration(text, "timeout"));
        }
    }

    public record Policies(Policy inputs, Policy outputs) {
        public Policies {
            outputs.requireFitForOutputs();
        }
    }

    public Manifest {
        check(name, version, base, fs, env);
        require(protocolVersion == PROTOCOL, "`protocol_version` must be " + PROTOCOL);
    }

    /** Tells a wrong key at the start. Far too short to authenticate with. */
    public static String fingerprint(String key) {
        String digest = Ids.sha256(key);
        return digest.substring(0, 8) + "..." + digest.substring(digest.length() - 4);
    }

    static void check(
            @Nullable String name,
            @Nullable String version,
            @Nullable String base,
            @Nullable Map<String, Layout.Place> fs,
            @Nullable Map<String, Variable> env) {
        require(
                name == null || name.matches("\\w[\\w.-]{0,99}"),
                "`name` must be 1 to 100 letters, digits, _, . and -");
        require(
                version == null || version.matches("\\w[\\w.+-]{0,99}"),
                "`version` must be 1 to 100 letters, digits, _, ., + and -");
        if (base != null) {
            Base.of(base);
        }
        if (fs != null) {
            check(fs);
        }
        require(
                env == null || env.keySet().stream().allMatch(variable -> variable.matches("[A-Za-z_]\\w*")),
                "`env` names must be letters, digits and _, and not start with a digit");
        require(
                env == null || !env.containsKey("GLOVEBOX_KEY"),
                "`env` must not have GLOVEBOX_KEY, which is the box's own");
    }

    private static void check(Map<String, Layout.Place> fs) {
        require(
                fs.size() <= 16 && fs.keySet().stream().allMatch(mount -> mount.matches("[a-z][a-z0-9_]{0,31}")),
                "`fs` may have 16 mounts, with names of small letters, digits and _");
        var work = fs.get(Layout.WORK);
        require(work != null && work.writable(), "`fs` needs a writable mount named work");
        var output = fs.get(OUTPUT);
        require(output == null || output.writable(), "`fs.output` must be writable");
        fs.forEach((one, outer) -> fs.forEach((other, inner) -> require(
                one.equals(other) || !(inner.path() + "/").startsWith(outer.path() + "/"),
                "`fs." + other + "` must not lie in the mount " + one)));
    }
}
