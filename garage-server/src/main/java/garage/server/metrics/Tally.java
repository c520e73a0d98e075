package garage.server.metrics;

import garage.core.Json;
import garage.core.model.Provider;
import garage.core.session.SessionEvent;
import garage.core.session.SessionObserver;
import garage.core.usage.Charge;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * What has happened since the start, in plain counters, so that Micrometer need not be loaded before the first scrape.
 * No label takes a value that a caller or a model chose. Thread-safe.
 */
public final class Tally implements SessionObserver {
    private static final Set<String> PROVIDERS =
            Provider.KNOWN.stream().map(Provider::id).collect(Collectors.toSet());

    /** One metric: a cell for each combination of its labels' values that has occurred. */
    record Family<T>(String name, String help, List<String> labels, Supplier<T> fresh, Map<List<String>, T> cells) {
        Family(String name, String help, Supplier<T> fresh, String... labels) {
            this(name, help, List.of(labels), fresh, new ConcurrentHashMap<>());
        }

        T at(String... values) {
            var key = List.of(values);
            var cell = cells.get(key);
            return cell != null ? cell : cells.computeIfAbsent(key, _ -> fresh.get());
        }
    }

    static final class Histogram {
        /** Upper bounds in seconds, from a poll to a long turn. */
        static final double[] BOUNDS = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 30, 120, Double.POSITIVE_INFINITY};

        final AtomicLongArray counts = new AtomicLongArray(BOUNDS.length);
        final DoubleAdder sum = new DoubleAdder();

        void add(double seconds) {
            int bucket = 0;
            while (seconds > BOUNDS[bucket]) {
                bucket++;
            }
            counts.incrementAndGet(bucket);
            sum.add(seconds);
        }
    }

    private final Family<Histogram> requests = new Family<>(
            "garage_http_request_duration_seconds",
            "Requests, by route pattern",
            Histogram::new,
            "method",
            "route",
            "status");
    private final Family<Histogram> modelCalls = new Family<>(
            "garage_model_call_duration_seconds",
            "Model calls that were billed",
            Histogram::new,
            "provider",
            "purpose");
    private final Family<DoubleAdder> tokens = new Family<>(
            "garage.model.tokens", "Tokens; input includes those of the cache", DoubleAdder::new, "provider", "kind");
    private final Family<DoubleAdder> cost = new Family<>(
            "garage.model.cost.usd", "Dollars spent on models that have a price", DoubleAdder::new, "provider");
    private final Family<DoubleAdder> turns =
            new Family<>("garage.turns", "Turns that have ended", DoubleAdder::new, "outcome", "failure");
    private final Family<DoubleAdder> toolCalls =
            new Family<>("garage.tool.calls", "Tool calls that have ended", DoubleAdder::new, "status");
    private final Family<DoubleAdder> removals =
            new Family<>("garage.retention.removed", "What retention has removed", DoubleAdder::new, "kind");

    public void request(String method, String route, int status, long nanos) {
        requests.at(method, route, String.valueOf(status)).add(nanos / 1e9);
    }

    public void removed(String kind) {
        removals.at(kind).add(1);
    }

    @Override
    public void committed(Change change) {
        for (var event : change.events()) {
            if (event instanceof SessionEvent.Charged(var charge)) {
                charged(charge);
            } else if (event instanceof SessionEvent.ToolFinished finished) {
                toolCalls.at(Json.name(finished.status())).add(1);
            } else if (event instanceof SessionEvent.TurnEnded(var outcome, var failure)) {
                turns.at(Json.name(outcome), failure == null ? "none" : Json.name(failure.kind()))
                        .add(1);
            }
        }
    }

    List<Family<Histogram>> histograms() {
        return List.of(requests, modelCalls);
    }

    List<Family<DoubleAdder>> counters() {
        return List.of(tokens, cost, turns, toolCalls, removals);
    }

    private void charged(Charge charge) {
        String provider = PROVIDERS.contains(charge.provider()) ? charge.provider() : "other";
        modelCalls.at(provider, Json.name(charge.purpose())).add(charge.durationMs() / 1e3);
        tokens.at(provider, "input").add((double) charge.usage().input());
        tokens.at(provider, "output").add((double) charge.usage().output());
        tokens.at(provider, "cache_read").add((double) charge.usage().cacheRead());
        tokens.at(provider, "cache_write").add((double) charge.usage().cacheWrite());
        cost.at(provider).add(charge.totals().costUsd());
    }
}
