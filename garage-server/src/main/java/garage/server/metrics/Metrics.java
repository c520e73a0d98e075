package garage.server.metrics;

import garage.core.session.Session;
import garage.server.Garage;
import garage.server.tenant.Tenants;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The server's figures in Prometheus's text format. Making one loads Micrometer, which takes a while. */
public final class Metrics {
    public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Tally tally;

    public Metrics(Tenants tenants) {
        var commons = tenants.commons();
        tally = commons.tally();
        Stream.of(
                        new JvmMemoryMetrics(),
                        new JvmGcMetrics(),
                        new JvmThreadMetrics(),
                        new ProcessorMetrics(),
                        new FileDescriptorMetrics(),
                        new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        gauge("garage.build.info", "The version, as a label", () -> 1, "version", Garage.VERSION);
        gauge(
                "garage.namespaces",
                "All namespaces",
                () -> tenants.namespaces().list().size());
        gauge(
                "garage.namespaces.open",
                "Namespaces used since the start",
                () -> tenants.opened().size());
        gauge(
                "garage.sessions",
                "Sessions of the open namespaces",
                () -> sessions(tenants).count());
        gauge("garage.sessions.loaded", "Sessions held in memory", tenants::loadedSessions);
        gauge(
                "garage.sessions.waiting",
                "Sessions that wait for a person's answer",
                () -> sessions(tenants)
                        .filter(session -> session.summary().openSlot() != 0)
                        .count());
        gauge(
                "garage.streams",
                "Clients that follow a session",
                () -> sessions(tenants).mapToInt(Session::watchers).sum());
        gauge(
                "garage.turns.running",
                "Turns that hold a seat",
                commons.resources().turns()::taken);
        gauge(
                "garage.turns.queued",
                "Turns that wait for a seat",
                commons.resources().turns()::waiting);
        gauge(
                "garage.sandboxes",
                "Sandboxes that have been started and not stopped",
                commons.engine().sandboxes()::running);
        Map.of(
                        "data",
                        commons.data().root(),
                        "workspaces",
                        commons.provisioning().root().path())
                .forEach((name, path) -> gauge(
                        "garage.disk.free.bytes",
                        "Room left on the folder's file system",
                        path.toFile()::getUsableSpace,
                        "folder",
                        name));
        // Micrometer has no histogram that reads counts kept elsewhere.
        tally.histograms().forEach(family -> registry.getPrometheusRegistry().register(() -> snapshot(family)));
    }

    public synchronized String scrape() {
        // Registering a meter again changes nothing.
        tally.counters()
                .forEach(family -> family.cells()
                        .forEach((values, cell) -> FunctionCounter.builder(family.name(), cell, DoubleAdder::sum)
                                .description(family.help())
                                .tags(pairs(family, values))
                                .register(registry)));
        return registry.scrape();
    }

    private void gauge(String name, String help, Supplier<Number> value, String... tags) {
        Gauge.builder(name, value).description(help).tags(tags).register(registry);
    }

    private static Stream<Session> sessions(Tenants tenants) {
        return tenants.opened().stream().flatMap(tenant -> tenant.sessions().all().stream());
    }

    private static HistogramSnapshot snapshot(Tally.Family<Tally.Histogram> family) {
        var snapshot = HistogramSnapshot.builder().name(family.name()).help(family.help());
        family.cells()
                .forEach((values, cell) -> snapshot.dataPoint(HistogramSnapshot.HistogramDataPointSnapshot.builder()
                        .labels(Labels.of(pairs(family, values)))
                        .classicHistogramBuckets(ClassicHistogramBuckets.of(
                                Tally.Histogram.BOUNDS,
                                IntStream.range(0, cell.counts.length())
                                        .mapToLong(cell.counts::get)
                                        .toArray()))
                        .sum(cell.sum.sum())
                        .build()));
        return snapshot.build();
    }

    private static String[] pairs(Tally.Family<?> family, List<String> values) {
        return IntStream.range(0, values.size())
                .boxed()
                .flatMap(at -> Stream.of(family.labels().get(at), values.get(at)))
                .toArray(String[]::new);
    }
}
