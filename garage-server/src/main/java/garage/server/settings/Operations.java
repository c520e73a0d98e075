package garage.server.settings;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.net.AddressRange;
import garage.core.net.Http;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a lasting server is reached, watched and kept tidy.
 *
 * @param publicUrl with no slash at the end
 */
public record Operations(
        @Nullable Tls tls,
        @Nullable URI publicUrl,
        List<AddressRange> trustedProxies,
        LogFormat logFormat,
        LoggedRequests loggedRequests,
        MetricsAccess metrics,
        Kept kept) {
    public static final Operations DEFAULTS = new Operations(
            null, null, List.of(), LogFormat.TEXT, LoggedRequests.CHANGES, MetricsAccess.ADMIN, Kept.DEFAULTS);

    /** Two PEM files, or one named twice. */
    public record Tls(Path certificate, Path key) {}

    public enum LogFormat {
        TEXT,
        JSON
    }

    public enum LoggedRequests {
        NONE,
        /** All but the reads that succeed, which polling makes too many. */
        CHANGES,
        ALL
    }

    public enum MetricsAccess {
        ADMIN,
        /** Any key that is bound to no namespace. */
        READ,
        OPEN
    }

    /**
     * How long old things are kept.
     *
     * @param sandboxes those that deleted sessions have left
     * @param checkouts the workspaces of finished delegations
     * @param interval between sweeps
     */
    public record Kept(
            Duration sessions, Duration sandboxes, Duration checkouts, Duration delegations, Duration interval) {
        public static final Duration FOREVER = Duration.ofDays(36_500);

        static final Kept DEFAULTS = new Kept(FOREVER, FOREVER, Duration.ofDays(7), FOREVER, Duration.ofHours(1));

        private static Kept of(SettingsFile.Retention file) {
            return new Kept(
                    days("sessionDays", file.sessionDays(), DEFAULTS.sessions),
                    days("sandboxDays", file.sandboxDays(), DEFAULTS.sandboxes),
                    days("checkoutDays", file.checkoutDays(), DEFAULTS.checkouts),
                    days("delegationDays", file.delegationDays(), DEFAULTS.delegations),
                    Settings.millis(
                            "retention.intervalMs",
                            requireNonNullElse(file.intervalMs(), DEFAULTS.interval.toMillis()),
                            1));
        }

        private static Duration days(String name, @Nullable Double days, Duration byDefault) {
            if (days == null) {
                return byDefault;
            }
            if (days < 0 || days > FOREVER.toDays()) {
                throw GarageException.invalid(
                        "retention." + name + " must be from 0, for no limit, to " + FOREVER.toDays());
            }
            return days == 0
                    ? FOREVER
                    : Duration.ofMillis(Math.round(days * Duration.ofDays(1).toMillis()));
        }
    }

    static Operations of(Path dataDirectory, Variables variables, SettingsFile file) {
        var log = requireNonNullElse(file.log(), new SettingsFile.Log(null, null));
        return new Operations(
                tls(dataDirectory, variables, requireNonNullElse(file.tls(), new SettingsFile.Tls(null, null))),
                publicUrl(Settings.first(variables.text(Variables.PREFIX + "PUBLIC_URL"), file.publicUrl(), "")),
                Settings.first(
                                variables.list(Variables.PREFIX + "TRUSTED_PROXIES"),
                                file.trustedProxies(),
                                List.<String>of())
                        .stream()
                        .map(Operations::proxy)
                        .toList(),
                Settings.first(
                        variables.choice(Variables.PREFIX + "LOG_FORMAT", LogFormat.class),
                        log.format(),
                        DEFAULTS.logFormat),
                Settings.first(
                        variables.choice(Variables.PREFIX + "LOG_REQUESTS", LoggedRequests.class),
                        log.requests(),
                        DEFAULTS.loggedRequests),
                Settings.first(
                        variables.choice(Variables.PREFIX + "METRICS", MetricsAccess.class),
                        file.metrics(),
                        DEFAULTS.metrics),
                file.retention() == null ? Kept.DEFAULTS : Kept.of(file.retention()));
    }

    /** Whether callers come from elsewhere, whatever address the server listens on. */
    public boolean isProxied() {
        return publicUrl != null || !trustedProxies.isEmpty();
    }

    private static @Nullable Tls tls(Path dataDirectory, Variables variables, SettingsFile.Tls file) {
        String certificate =
                Settings.first(variables.text(Variables.PREFIX + "TLS_CERTIFICATE"), file.certificate(), "");
        String key = Settings.first(variables.text(Variables.PREFIX + "TLS_KEY"), file.key(), "");
        if (certificate.isEmpty() != key.isEmpty() || !(certificate + key).matches("\\P{Cntrl}*")) {
            throw GarageException.invalid("tls.certificate and tls.key must each be the path of a PEM file");
        }
        return key.isEmpty() ? null : new Tls(dataDirectory.resolve(certificate), dataDirectory.resolve(key));
    }

    private static @Nullable URI publicUrl(String text) {
        if (text.isEmpty()) {
            return null;
        }
        var url = Http.url(text.replaceFirst("/+$", ""), "publicUrl");
        if (url.getRawUserInfo() != null || url.getRawQuery() != null || url.getRawFragment() != null) {
            throw GarageException.invalid(
                    "publicUrl must be such as https://garage.example, with at most a path after it");
        }
        return URI.create(Http.origin(url) + url.getRawPath());
    }

    private static AddressRange proxy(String text) {
        var range = AddressRange.parse(text);
        if (range == null) {
            throw GarageException.invalid(
                    "trustedProxies must hold addresses or ranges such as 10.0.0.0/8, not " + text);
        }
        return range;
    }
}
