package garage.server.settings;

import garage.core.GarageException;
import garage.core.JsonDocument;
import garage.core.Secret;
import garage.core.engine.EngineSpec;
import garage.core.net.Network;
import garage.core.permission.PermissionMode;
import garage.core.sandbox.SandboxSettings;
import garage.core.usage.Rates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The shape of {@code garage.json}. */
record SettingsFile(
        @Nullable String hostname,
        @Nullable Integer port,
        @Nullable Auth auth,
        @Nullable List<String> allowedOrigins,
        @Nullable String workspaceRoot,
        @Nullable String filesDir,
        @Nullable Long maxUploadMb,
        @Nullable Long idleSessionTtlMs,
        @Nullable Long gcIntervalMs,
        @Nullable String defaultProvider,
        @Nullable String defaultModel,
        @Nullable Long modelIdleTimeoutMs,
        @Nullable PermissionMode permissionMode,
        @Nullable SandboxSection sandbox,
        @Nullable Network network,
        @Nullable List<String> allowPrivateHosts,
        @Nullable String templatesDir,
        @Nullable String templateRegistryUrl,
        @Nullable Map<String, Secret> templateRegistryHeaders,
        @Nullable String gitTokenUrl,
        @Nullable Map<String, Secret> gitTokenHeaders,
        @Nullable Long maxCloneMb,
        @Nullable Long maxSnapshotsMb,
        @Nullable Long snapshotTtlMs,
        @Nullable Map<String, Secret> taskParams,
        @Nullable Map<String, Rates> prices,
        @Nullable String priceCatalogUrl,
        @Nullable Integer maxRunning,
        @Nullable Boolean titles,
        @Nullable Map<String, EngineSpec> engines,
        @Nullable Tls tls,
        @Nullable String publicUrl,
        @Nullable List<String> trustedProxies,
        @Nullable Log log,
        Operations.@Nullable MetricsAccess metrics,
        @Nullable Retention retention) {

    record Tls(@Nullable String certificate, @Nullable String key) {}

    record Log(Operations.@Nullable LogFormat format, Operations.@Nullable LoggedRequests requests) {}

    record Retention(
            @Nullable Double sessionDays,
            @Nullable Double sandboxDays,
            @Nullable Double checkoutDays,
            @Nullable Double delegationDays,
            @Nullable Long intervalMs) {}

    record Auth(@Nullable Boolean enabled) {}

    record SandboxSection(
            SandboxSettings.@Nullable Mode mode,
            @Nullable List<String> readOnlyPaths,
            @Nullable List<String> path,
            @Nullable Map<String, String> env,
            @Nullable Integer maxProcesses,
            @Nullable Integer maxMemoryMb,
            @Nullable Integer maxFileMb,
            @Nullable Integer maxIdle) {
        static final SandboxSection EMPTY = new SandboxSection(null, null, null, null, null, null, null, null);
    }

    static SettingsFile read(Path file) {
        try {
            return new JsonDocument(Files.exists(file) ? Files.readAllBytes(file) : new byte[0])
                    .bind(SettingsFile.class, true);
        } catch (IOException | GarageException e) {
            throw GarageException.invalid(file + ": " + (e instanceof GarageException ? e.getMessage() : e));
        }
    }
}
