package garage.templates.box;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.permission.PermissionMode;
import garage.core.sandbox.Layout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A template's {@code box}, as its author wrote it. */
public record BoxSection(
        @Nullable String name,
        @Nullable String version,
        @Nullable String base,
        @Nullable Packages packages,
        @Nullable Map<String, Layout.Place> fs,
        @Nullable Map<String, Manifest.Variable> env,
        @Nullable Storage storage,
        Manifest.@Nullable Limits limits,
        @JsonProperty("permission_mode") @Nullable PermissionMode permissionMode) {
    public record Storage(@Nullable Policy inputs, @Nullable Policy outputs) {
        public Storage {
            if (outputs != null) {
                outputs.requireFitForOutputs();
            }
        }
    }

    public BoxSection {
        Manifest.check(name, version, base, fs, env);
    }

    /** @param otherName in place of its own */
    public Manifest manifest(@Nullable String otherName, String key) {
        var given = requireNonNullElse(storage, new Storage(null, null));
        return new Manifest(
                otherName != null ? otherName : requireNonNullElse(name, "glovebox-app"),
                requireNonNullElse(version, "0.1.0"),
                requireNonNullElse(base, "glovebox/base"),
                requireNonNullElseGet(fs, BoxSection::usualMounts),
                requireNonNullElse(env, Map.of()),
                requireNonNullElse(packages, Packages.NONE),
                requireNonNullElse(limits, new Manifest.Limits(null, null, null)),
                new Manifest.Policies(
                        requireNonNullElse(given.inputs(), Policy.INPUTS),
                        requireNonNullElse(given.outputs(), Policy.OUTPUTS)),
                Manifest.fingerprint(key),
                Manifest.PROTOCOL);
    }

    private static Map<String, Layout.Place> usualMounts() {
        var mounts = new LinkedHashMap<String, Layout.Place>();
        for (String name : List.of(Layout.WORK, Manifest.INPUT, Manifest.OUTPUT)) {
            mounts.put(name, new Layout.Place("/" + name, !name.equals(Manifest.INPUT)));
        }
        return mounts;
    }
}
