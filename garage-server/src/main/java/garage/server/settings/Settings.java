package garage.server.settings;

import static garage.server.settings.Variables.PREFIX;
import static java.util.Objects.requireNonNullElse;

import garage.auth.AdminLogin;
import garage.auth.Authenticator;
import garage.core.GarageException;
import garage.core.Secret;
import garage.core.engine.EngineSpec;
import garage.core.files.Folder;
import garage.core.model.ModelChoice;
import garage.core.model.ModelSettings;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.permission.PermissionMode;
import garage.core.sandbox.Layout;
import garage.core.sandbox.SandboxSettings;
import garage.core.sandbox.Toolchains;
import garage.core.usage.Rates;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the operator can set, checked.
 *
 * @param idleSessionTtl zero for never
 * @param spareWorkspaces whether snapshots are copied ahead of their use
 */
public record Settings(
        String host,
        int port,
        Authenticator.Mode auth,
        AdminLogin.@Nullable Account admin,
        List<String> allowedOrigins,
        Path workspaceRoot,
        String filesDir,
        long maxUploadBytes,
        Duration idleSessionTtl,
        Duration gcInterval,
        PermissionMode permissionMode,
        ModelSettings models,
        SandboxSettings sandbox,
        AddressGuard guard,
        TemplateSettings templates,
        Spend spend,
        boolean titles,
        Map<String, EngineSpec> engines,
        Operations operations,
        boolean spareWorkspaces) {
    /**
     * @param priceCatalog null if it is not to be downloaded
     * @param maxRunning turns, in all namespaces together
     */
    public record Spend(Map<String, Rates> prices, @Nullable URI priceCatalog, int maxRunning) {}

    public static final String FILE = "garage.json";

    private static final long A_YEAR_MS = Duration.ofDays(365).toMillis();

    public static Path dataDirectory(@Nullable Path flag, Map<String, String> environment) {
        String named = new Variables(environment).text("GLORP_DATA_DIR");
        return flag != null
                ? flag
                : named != null
                        ? Path.of(named)
                        : Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")), ".garage");
    }

    public static Settings load(Path dataDirectory, Flags flags, Map<String, String> environment) {
        return load(dataDirectory, flags, environment, true);
    }

    /** For a server that lives inside one command, and so takes none of the real one's {@link Operations}. */
    public static Settings loadEmbedded(Path dataDirectory, Flags flags, Map<String, String> environment) {
        return load(dataDirectory, flags, environment, false);
    }

    private static Settings load(Path dataDirectory, Flags flags, Map<String, String> environment, boolean lasting) {
        var file = SettingsFile.read(dataDirectory.resolve(FILE));
        var variables = new Variables(environment);
        String host = first(flags.host(), file.hostname(), "127.0.0.1");
        Number port = Settings.<Number>first(
                flags.port(), variables.number(PREFIX + "PORT"), requireNonNullElse(file.port(), 4271));
        var operations = Operations.of(dataDirectory, variables, file);
        var settings = new Settings(
                host,
                (int) within("port", port.longValue(), 0, 65_535),
                auth(isLoopback(host) && !operations.isProxied(), variables, file),
                admin(variables),
                first(variables.list(PREFIX + "ALLOWED_ORIGINS"), file.allowedOrigins(), List.<String>of()).stream()
                        .map(Settings::origin)
                        .toList(),
                flags.workspaceRoot() != null
                        ? flags.workspaceRoot()
                        : dataDirectory.resolve(requireNonNullElse(file.workspaceRoot(), "workspaces")),
                filesDir(requireNonNullElse(file.filesDir(), "uploads")),
                within(
                                "maxUploadMb",
                                first(variables.number(PREFIX + "MAX_UPLOAD_MB"), file.maxUploadMb(), 2048L),
                                1,
                                1 << 24)
                        << 20,
                millis(
                        "idleSessionTtlMs",
                        first(variables.number(PREFIX + "IDLE_TTL_MS"), file.idleSessionTtlMs(), 1_800_000L),
                        0),
                millis(
                        "gcIntervalMs",
                        first(variables.number(PREFIX + "GC_INTERVAL_MS"), file.gcIntervalMs(), 60_000L),
                        1),
                first(flags.permissionMode(), file.permissionMode(), PermissionMode.NORMAL),
                models(flags.model(), variables, file),
                sandbox(
                        flags.sandbox(),
                        variables,
                        requireNonNullElse(file.sandbox(), SettingsFile.SandboxSection.EMPTY)),
                new AddressGuard(
                        requireNonNullElse(file.network(), Network.PUBLIC),
                        first(variables.list(PREFIX + "ALLOW_PRIVATE_HOSTS"), file.allowPrivateHosts(), List.of()),
                        AddressGuard::systemResolver),
                TemplateSettings.of(dataDirectory, variables, file),
                spend(variables, file),
                first(
                        variables.choice(
                                PREFIX + "TITLES", Map.of("on", true, "true", true, "off", false, "false", false)),
                        file.titles(),
                        true),
                requireNonNullElse(file.engines(), Map.of()),
                lasting ? operations : Operations.DEFAULTS,
                true);
        variables.refuseUnknown();
        if (settings.operations.tls() != null) {
            settings.requireHidden(settings.operations.tls().key(), dataDirectory);
        }
        return settings;
    }

    public Settings with(Layout layout) {
        return with(sandbox.with(layout));
    }

    public Settings with(SandboxSettings otherSandbox) {
        return copyWith(otherSandbox, spareWorkspaces);
    }

    /** For a server that runs one task, where spare copies would only compete with it. */
    public Settings withoutSpareWorkspaces() {
        return copyWith(sandbox, false);
    }

    private Settings copyWith(SandboxSettings otherSandbox, boolean otherSpareWorkspaces) {
        return new Settings(
                host,
                port,
                auth,
                admin,
                allowedOrigins,
                workspaceRoot,
                filesDir,
                maxUploadBytes,
                idleSessionTtl,
                gcInterval,
                permissionMode,
                models,
                otherSandbox,
                guard,
                templates,
                spend,
                titles,
                engines,
                operations,
                otherSpareWorkspaces);
    }

    public static boolean isLoopback(String host) {
        return List.of("127.0.0.1", "localhost", "::1", "[::1]").contains(host);
    }

    /** The folder, of those that every sandbox can read, that this path lies in. */
    public Optional<Path> shownFolderHolding(Path path) {
        return Stream.concat(
                        Stream.of("/usr", "/opt", "/etc/ssl/certs").map(Path::of),
                        sandbox.toolchains().readOnlyPaths().stream())
                .filter(shown -> Folder.real(path).startsWith(Folder.real(shown)))
                .findFirst();
    }

    /** Sandboxes read as the server's user, so a file's mode keeps nothing from them. */
    private void requireHidden(Path key, Path dataDirectory) {
        var shown = shownFolderHolding(key);
        if (shown.isPresent() && !Folder.real(key).startsWith(Folder.real(dataDirectory))) {
            throw GarageException.invalid("tls.key must not lie in " + shown.get() + ", which every sandbox can read");
        }
    }

    private static Authenticator.Mode auth(boolean local, Variables variables, SettingsFile file) {
        Boolean enabled = variables.choice(
                PREFIX + "AUTH", Map.of("required", true, "on", true, "true", true, "off", false, "false", false));
        if (enabled == null && file.auth() != null) {
            enabled = file.auth().enabled();
        }
        if (enabled == null) {
            return local ? Authenticator.Mode.ONCE_A_KEY_EXISTS : Authenticator.Mode.ON;
        }
        return enabled ? Authenticator.Mode.ON : Authenticator.Mode.OFF;
    }

    private static AdminLogin.@Nullable Account admin(Variables variables) {
        String user = variables.text("GARAGE_ADMIN_USER");
        String password = variables.text("GARAGE_ADMIN_PASSWORD");
        return user == null || password == null
                ? null
                : new AdminLogin.Account(
                        user, Secret.of(password), Secret.ofNullable(variables.text("GARAGE_JWT_SECRET")));
    }

    private static Spend spend(Variables variables, SettingsFile file) {
        boolean offline = Boolean.TRUE.equals(variables.choice(
                "GLORP_DISABLE_CATALOG_REFRESH", Map.of("1", true, "true", true, "0", false, "false", false)));
        return new Spend(
                requireNonNullElse(file.prices(), Map.of()),
                offline
                        ? null
                        : Http.url(
                                requireNonNullElse(file.priceCatalogUrl(), "https://models.dev/api.json"),
                                "priceCatalogUrl"),
                atLeast("maxRunning", file.maxRunning(), 16_384, 1));
    }

    private static ModelSettings models(ModelChoice flags, Variables variables, SettingsFile file) {
        // The file's model belongs to the file's provider.
        boolean otherProvider = flags.provider() != null
                && file.defaultProvider() != null
                && !flags.provider().equals(file.defaultProvider());
        return new ModelSettings(
                new ModelChoice(
                        flags.provider() != null ? flags.provider() : file.defaultProvider(),
                        flags.model() != null || otherProvider ? flags.model() : file.defaultModel()),
                (int) within(
                        "GLORP_MAX_OUTPUT_TOKENS",
                        requireNonNullElse(variables.number("GLORP_MAX_OUTPUT_TOKENS"), 32_768L),
                        1,
                        1_000_000),
                millis(
                        "modelIdleTimeoutMs",
                        first(variables.number(PREFIX + "MODEL_IDLE_TIMEOUT_MS"), file.modelIdleTimeoutMs(), 300_000L),
                        1));
    }

    private static SandboxSettings sandbox(
            SandboxSettings.@Nullable Mode flag, Variables variables, SettingsFile.SandboxSection file) {
        var defaults = SandboxSettings.DEFAULTS;
        var named = variables.choice(
                PREFIX + "SANDBOX",
                Map.of("bubblewrap", SandboxSettings.Mode.BUBBLEWRAP, "none", SandboxSettings.Mode.NONE));
        return new SandboxSettings(
                first(flag, named, requireNonNullElse(file.mode(), defaults.mode())),
                Toolchains.of(
                        absolute("sandbox.readOnlyPaths", file.readOnlyPaths()),
                        absolute("sandbox.path", file.path()),
                        checkSandboxVariables(requireNonNullElse(file.env(), Map.of()))),
                atLeast("sandbox.maxProcesses", file.maxProcesses(), defaults.maxProcesses(), 8),
                atLeast("sandbox.maxMemoryMb", file.maxMemoryMb(), defaults.maxMemoryMb(), 16),
                atLeast("sandbox.maxFileMb", file.maxFileMb(), defaults.maxFileMb(), 1),
                atLeast("sandbox.maxIdle", file.maxIdle(), defaults.maxIdle(), 0),
                Layout.USUAL);
    }

    private static Map<String, String> checkSandboxVariables(Map<String, String> variables) {
        variables.forEach((name, value) -> {
            if (!name.matches("[A-Za-z_]\\w*") || value == null || value.indexOf('\0') >= 0) {
                throw GarageException.invalid(
                        "sandbox.env." + name + " must have a variable's name and a string value without NUL");
            }
            if (name.equals("PATH") || name.equals("HOME")) {
                throw GarageException.invalid(
                        "sandbox.env cannot set " + name + "; sandbox.path adds directories to PATH");
            }
        });
        return variables;
    }

    private static List<Path> absolute(String name, @Nullable List<String> paths) {
        if (paths != null && !paths.stream().allMatch(path -> path.matches("/[^\0:]+"))) {
            throw GarageException.invalid(name + " must hold absolute paths other than /, without colons");
        }
        return paths == null
                ? List.of()
                : paths.stream().map(path -> Path.of(path).normalize()).toList();
    }

    /** As a browser sends it: in lower case, with no slash at the end. */
    private static String origin(String text) {
        String origin = text.toLowerCase(Locale.ROOT).replaceFirst("/$", "");
        if (!origin.matches("\\*|[a-z][a-z0-9+.-]*://[^/\\s*]+")) {
            throw GarageException.invalid(
                    "allowedOrigins must hold * or origins such as https://app.example, not " + text);
        }
        return origin;
    }

    private static String filesDir(String name) {
        if (!name.matches("[\\w-][\\w.-]*")) {
            throw GarageException.invalid("filesDir must be one plain folder name");
        }
        return name;
    }

    static Duration millis(String name, long value, long least) {
        return Duration.ofMillis(within(name, value, least, A_YEAR_MS));
    }

    private static int atLeast(String name, @Nullable Integer value, int byDefault, int least) {
        return (int) within(name, requireNonNullElse(value, byDefault), least, Integer.MAX_VALUE);
    }

    static long within(String name, long value, long least, long most) {
        if (value < least || value > most) {
            throw GarageException.invalid(name + " must be from " + least + " to " + most);
        }
        return value;
    }

    static <T> T first(@Nullable T strongest, @Nullable T next, T byDefault) {
        return strongest != null ? strongest : next != null ? next : byDefault;
    }
}
