package garage.server.doctor;

import static java.util.Objects.requireNonNull;

import garage.auth.Authenticator;
import garage.core.GarageException;
import garage.core.Text;
import garage.core.engine.EngineSpec;
import garage.core.model.Models;
import garage.core.model.TokenLimits;
import garage.core.net.Http;
import garage.core.store.DataDirectory;
import garage.server.http.Certificate;
import garage.server.settings.Flags;
import garage.server.settings.Operations;
import garage.server.settings.Operations.Kept;
import garage.server.settings.Settings;
import garage.templates.FolderLibrary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.function.Consumer;

/** Finds what would stop or hamper a server with these settings. It takes no lock, so one may be running. */
public final class Doctor {
    private static final long LOW_DISK = 1L << 30;
    private static final long FULL_DISK = 200L << 20;
    private static final Duration RENEW_WITHIN = Duration.ofDays(14);

    private final Path data;
    private final Map<String, String> environment;
    private final Consumer<Finding> report;
    private final Clock clock = Clock.systemUTC();

    public Doctor(Path data, Map<String, String> environment, Consumer<Finding> report) {
        this.data = data.toAbsolutePath();
        this.environment = environment;
        this.report = report;
    }

    /** @param callProviders whether to spend one model call on each profile */
    public void examine(boolean callProviders) throws IOException, InterruptedException {
        try {
            var settings = Settings.load(data, Flags.NONE, environment);
            try (var http = new Http(environment, settings.guard())) {
                var engines = new HashSet<>(EngineSpec.builtIn().keySet());
                engines.addAll(settings.engines().keySet());
                examine(
                        settings,
                        http,
                        new Models(settings.models(), environment, http, (_, _) -> TokenLimits.UNKNOWN, engines),
                        callProviders);
            }
        } catch (GarageException e) {
            report.accept(Finding.fail("settings", e.getMessage(), "Put that right, and the other checks can run."));
        }
    }

    private void examine(Settings settings, Http http, Models models, boolean callProviders)
            throws IOException, InterruptedException {
        Path file = data.resolve(Settings.FILE);
        report.accept(Finding.ok(
                "settings",
                Files.exists(file) ? file + " and the environment" : "The environment; there is no " + file));
        report.accept(exposure(settings));
        if (settings.operations().tls() != null) {
            report.accept(certificate(settings.operations().tls()));
        }
        var folder = folder("data directory", data);
        report.accept(folder);
        report.accept(disk(data));
        if (!settings.workspaceRoot().toAbsolutePath().startsWith(data)
                || Files.isSymbolicLink(settings.workspaceRoot())) {
            report.accept(
                    workspaceRoot(settings.workspaceRoot().toAbsolutePath().normalize()));
            report.accept(disk(settings.workspaceRoot().toAbsolutePath()));
        }
        new SandboxChecks(settings, data, environment, report).run(http);
        templates(settings.templates().folder());
        report.accept(retention(settings.operations().kept()));
        var choices = new ModelChecks(models, report);
        if (folder.status() != Finding.Status.FAIL && Files.exists(data.resolve(DataDirectory.CONTROL))) {
            try (var directory = new DataDirectory(data)) {
                new StoreChecks(directory, clock, report).run(settings.sandbox(), choices::add);
            }
        } else if (folder.status() != Finding.Status.FAIL) {
            report.accept(Finding.ok("databases", "None yet"));
        }
        choices.run(callProviders);
    }

    private static Finding exposure(Settings settings) {
        var operations = settings.operations();
        boolean local = Settings.isLoopback(settings.host());
        if (settings.auth() == Authenticator.Mode.OFF && (!local || operations.isProxied())) {
            return Finding.warn(
                    "access",
                    "Auth is off, so whoever can reach the server is an admin",
                    "Take out auth.enabled and GLORP_GARAGE_AUTH.");
        }
        if (!local && operations.tls() == null && !operations.isProxied()) {
            return Finding.warn(
                    "access",
                    "Keys would reach " + settings.host() + " unencrypted",
                    "Set tls, or publicUrl and trustedProxies for a proxy that ends TLS.");
        }
        return Finding.ok(
                "access",
                settings.host() + ", port " + settings.port() + "; auth is "
                        + switch (settings.auth()) {
                            case ON -> "on";
                            case OFF -> "off";
                            case ONCE_A_KEY_EXISTS -> "on once a key exists";
                        });
    }

    private Finding certificate(Operations.Tls files) {
        try {
            var certificate = Certificate.read(files);
            String cure = "Renew " + files.certificate() + ". A running server takes it up by itself.";
            return certificate.expiry().isBefore(clock.instant())
                    ? Finding.fail("tls", "Expired: " + certificate, cure)
                    : certificate.expiry().isBefore(clock.instant().plus(RENEW_WITHIN))
                            ? Finding.warn("tls", "Expires soon: " + certificate, cure)
                            : Finding.ok("tls", certificate.toString());
        } catch (GarageException e) {
            return Finding.fail("tls", e.getMessage(), "The server does not start until both files can be used.");
        }
    }

    private Finding workspaceRoot(Path root) throws IOException {
        return data.startsWith(root)
                ? Finding.fail(
                        "workspace root", root + " is the data directory, or holds it", "Choose another workspaceRoot.")
                : folder("workspace root", root);
    }

    private static Finding folder(String check, Path path) throws IOException {
        Path existing = nearest(path);
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            return Finding.fail(
                    check,
                    existing + " is not a folder that this user can write to",
                    "Run this as the server's user, or give that user the folder.");
        }
        if (!existing.equals(path)) {
            return Finding.ok(check, path + " will be made at the first start");
        }
        if (!Files.getOwner(path).equals(Files.getOwner(Path.of("/proc/self")))) {
            return Finding.warn(
                    check,
                    path + " belongs to " + Files.getOwner(path) + ", who may not be able to do what this user can",
                    "Run this as the server's user.");
        }
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path))
                        .endsWith("------")
                ? Finding.ok(check, path.toString())
                : Finding.warn(check, path + " is open to other users", "chmod 700 " + Text.shellWord(path.toString()));
    }

    private static Finding disk(Path path) {
        return disk(path, nearest(path).toFile().getUsableSpace());
    }

    static Finding disk(Path path, long free) {
        String detail = (free < LOW_DISK ? (free >> 20) + " MB" : (free >> 30) + " GB") + " free at " + path;
        String cure = "Make room, or set retention. On a full disk no turn can go on.";
        return free < FULL_DISK
                ? Finding.fail("disk", detail, cure)
                : free < LOW_DISK ? Finding.warn("disk", detail, cure) : Finding.ok("disk", detail);
    }

    private void templates(Path folder) {
        var names = FolderLibrary.fileNames(folder);
        var faults = names.stream()
                .flatMap(name -> FolderLibrary.read(folder.resolve(name), false).problems().stream()
                        .map(problem -> Finding.warn(
                                "templates",
                                folder.resolve(name) + ": " + problem.message(),
                                "Until that is put right, the template cannot be used.")))
                .toList();
        faults.forEach(report);
        if (faults.isEmpty()) {
            report.accept(Finding.ok("templates", names.size() + " in " + folder));
        }
    }

    private static Finding retention(Kept kept) {
        return Finding.ok(
                "retention",
                "Sessions %s, left sandboxes %s, delegations %s and their checkouts %s"
                        .formatted(
                                span(kept.sessions()),
                                span(kept.sandboxes()),
                                span(kept.delegations()),
                                span(kept.checkouts())));
    }

    private static String span(Duration kept) {
        return kept.equals(Kept.FOREVER)
                ? "for ever"
                : kept.toDays() > 1 ? kept.toDays() + " days" : kept.toMinutes() + " minutes";
    }

    private static Path nearest(Path path) {
        return Files.exists(path) ? path : nearest(requireNonNull(path.getParent()));
    }
}
