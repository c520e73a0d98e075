package garage.core.usage;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.model.TokenLimits;
import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.JsonNode;

/** The public list of models' prices and token limits: kept in a file, and downloaded in the background when that is a day old. Thread-safe. */
public final class PriceCatalog {
    private static final Logger log = LoggerFactory.getLogger(PriceCatalog.class);
    public static final String FILE = "model-catalog.json";
    private static final int MAX_BYTES = 64 << 20;
    private static final Duration FRESH_FOR = Duration.ofDays(1);
    private static final Duration RETRY_AFTER = Duration.ofHours(1);
    /** The catalog's names for the makers of models, whose own price a bare name gets. Resellers list the same names. */
    private static final List<String> MAKERS =
            List.of("anthropic", "openai", "google", "moonshotai", "zai", "xiaomi", "deepseek", "mistral", "xai");

    /** The file's format. Names are {@code provider/model} or {@code model}. */
    record Saved(@Nullable String source, Map<String, Listed> entries) {}

    /** The download has {@code context} and {@code output} under {@code limit}; a file of Glorp Garage's has them at the top. */
    @JsonInclude(NON_NULL)
    record Listed(
            @Nullable JsonNode cost,
            @Nullable JsonNode limit,
            @Nullable JsonNode context,
            @Nullable JsonNode output) {
        TokenLimits readLimits() {
            return limit == null
                    ? new TokenLimits(readTokenCount(context), readTokenCount(output))
                    : new TokenLimits(readTokenCount(limit.path("context")), readTokenCount(limit.path("output")));
        }

        private static @Nullable Integer readTokenCount(@Nullable JsonNode node) {
            return node != null && node.isInt() && node.asInt() > 0 ? Integer.valueOf(node.asInt()) : null;
        }
    }

    record Index(Map<String, Rates> rates, Map<String, TokenLimits> limits) {
        static final Index EMPTY = new Index(Map.of(), Map.of());
    }

    record Vendor(@Nullable Map<String, Listed> models) {}

    private final Folder folder;
    private final @Nullable URI source;
    private final Http http;
    private final Clock clock;
    private volatile CompletableFuture<Index> index;
    private Instant nextDownload;

    /** @param source null to download nothing */
    public PriceCatalog(Path dataDirectory, @Nullable URI source, Http http, Clock clock) {
        this.folder = new Folder(dataDirectory);
        this.source = source;
        this.http = http;
        this.clock = clock;
        long savedAt = dataDirectory.resolve(FILE).toFile().lastModified();
        nextDownload = Instant.ofEpochMilli(savedAt).plus(FRESH_FOR);
        index = savedAt == 0
                ? CompletableFuture.completedFuture(Index.EMPTY)
                : CompletableFuture.supplyAsync(this::load, Threads.PLATFORM);
    }

    /** Returns at once. */
    public synchronized void refreshIfStale() {
        if (source != null && clock.instant().isAfter(nextDownload)) {
            nextDownload = clock.instant().plus(RETRY_AFTER);
            Threads.PLATFORM.execute(() -> download(source));
        }
    }

    Index index() {
        return index.join();
    }

    private Index load() {
        try {
            return index(Json.MAPPER.readValue(folder.read(FILE, MAX_BYTES), Saved.class));
        } catch (RuntimeException e) {
            log.warn(
                    "{} cannot be read, so its prices are not used",
                    folder.root().resolve(FILE));
            synchronized (this) {
                nextDownload = Instant.EPOCH;
            }
            return Index.EMPTY;
        }
    }

    private void download(URI from) {
        try {
            var reply = http.fetch("GET", from, Map.of(), List.of(), MAX_BYTES, Duration.ofMinutes(1));
            var vendors = reply.succeeded()
                    ? Json.MAPPER.readValue(reply.body(), new TypeReference<Map<String, Vendor>>() {})
                    : Map.<String, Vendor>of();
            var entries = new TreeMap<String, Listed>();
            vendors.forEach((vendor, listed) ->
                    models(listed).forEach((model, entry) -> entries.put(vendor + "/" + model, entry)));
            MAKERS.forEach(maker -> models(vendors.get(maker)).forEach(entries::putIfAbsent));
            var saved = new Saved(from.getHost(), entries);
            var fetched = index(saved);
            if (fetched.rates().isEmpty()) {
                throw new IOException("it answered " + reply.status() + " with no prices");
            }
            index = CompletableFuture.completedFuture(fetched);
            folder.write(FILE, Json.bytes(saved), null);
            synchronized (this) {
                nextDownload = clock.instant().plus(FRESH_FOR);
            }
        } catch (IOException | RuntimeException e) {
            log.warn(
                    "The price catalog cannot be fetched from {}: {}",
                    from.getHost(),
                    Text.head(String.valueOf(e.getMessage()), 200));
        }
    }

    private static Map<String, Listed> models(@Nullable Vendor vendor) {
        return vendor == null || vendor.models() == null ? Map.of() : vendor.models();
    }

    private static Index index(Saved saved) {
        var index = new Index(new HashMap<>(), new HashMap<>());
        saved.entries().forEach((name, listed) -> {
            var limits = listed.readLimits();
            if (!limits.equals(TokenLimits.UNKNOWN)) {
                index.limits().put(name, limits);
            }
            try {
                if (listed.cost() != null && listed.cost().isObject()) {
                    index.rates().put(name, JsonInput.bind(listed.cost(), Rates.class));
                }
            } catch (GarageException e) {
                // That model has no price; the others keep theirs.
            }
        });
        return index;
    }
}
