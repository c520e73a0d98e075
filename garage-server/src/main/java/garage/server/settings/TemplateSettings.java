package garage.server.settings;

import static java.util.Objects.requireNonNullElse;

import garage.core.Secret;
import garage.core.net.Http;
import garage.templates.BuiltInLibrary;
import garage.templates.Companion;
import garage.templates.FolderLibrary;
import garage.templates.Library;
import garage.templates.RegistryLibrary;
import garage.templates.provision.Snapshots;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where templates and git tokens come from, and how much disk provisioning may take. */
public record TemplateSettings(
        Path folder,
        @Nullable Companion registry,
        @Nullable Companion gitTokens,
        long maxCloneBytes,
        Snapshots.Limits snapshots,
        Map<String, Secret> taskParams) {
    static TemplateSettings of(Path dataDirectory, Variables variables, SettingsFile file) {
        return new TemplateSettings(
                folder(dataDirectory, file),
                companion(
                        variables,
                        "TEMPLATE_REGISTRY",
                        "templateRegistryUrl",
                        file.templateRegistryUrl(),
                        file.templateRegistryHeaders()),
                companion(variables, "GIT_TOKEN", "gitTokenUrl", file.gitTokenUrl(), file.gitTokenHeaders()),
                Settings.within("maxCloneMb", requireNonNullElse(file.maxCloneMb(), 8192L), 1, 1 << 24) << 20,
                new Snapshots.Limits(
                        Settings.within(
                                        "maxSnapshotsMb",
                                        requireNonNullElse(file.maxSnapshotsMb(), 20_480L),
                                        0,
                                        1 << 24)
                                << 20,
                        Settings.millis(
                                "snapshotTtlMs",
                                requireNonNullElse(
                                        file.snapshotTtlMs(), Duration.ofDays(7).toMillis()),
                                1)),
                taskParams(variables, file));
    }

    private static Map<String, Secret> taskParams(Variables variables, SettingsFile file) {
        var params = new HashMap<>(requireNonNullElse(file.taskParams(), Map.of()));
        params.putAll(Secret.wrapValues(variables.withPrefix(Variables.PREFIX + "TASK_PARAM_")));
        return params;
    }

    /** The operator's libraries, in order. */
    public List<Library> libraries(Http http, Clock clock) {
        return registry == null
                ? List.of(new FolderLibrary(folder), new BuiltInLibrary())
                : List.of(
                        new FolderLibrary(folder),
                        new RegistryLibrary(registry, true, http, clock),
                        new BuiltInLibrary());
    }

    private static Path folder(Path dataDirectory, SettingsFile file) {
        return dataDirectory.resolve(requireNonNullElse(file.templatesDir(), "templates"));
    }

    private static @Nullable Companion companion(
            Variables variables,
            String variable,
            String name,
            @Nullable String url,
            @Nullable Map<String, Secret> headers) {
        String namedUrl = variables.text(Variables.PREFIX + variable + "_URL");
        var namedHeaders = variables.object(Variables.PREFIX + variable + "_HEADERS");
        String chosen = namedUrl != null ? namedUrl : url;
        return chosen == null
                ? null
                : Companion.of(chosen, namedHeaders != null ? Secret.wrapValues(namedHeaders) : headers, name);
    }
}
