package garage.templates;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Text;
import garage.core.net.Http;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The templates of a companion's registry. While it fails, the last good list is served. */
public final class RegistryLibrary implements Library {
    private static final Logger log = LoggerFactory.getLogger(RegistryLibrary.class);
    private static final Duration FRESH_FOR = Duration.ofSeconds(60);
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final int MAX_LIST_BYTES = 16 << 20;

    record Listing(List<JsonNode> templates) {}

    record One(ObjectNode template) {}

    private final Companion service;
    private final Entry.Origin origin;
    private final Http http;
    private final Clock clock;

    // Guarded by this.
    private List<Entry> entries = List.of();
    private String etag = "";
    private Instant staleAt = Instant.MIN;
    private volatile boolean reachable = true;

    public RegistryLibrary(Companion service, boolean trusted, Http http, Clock clock) {
        this.service = service;
        this.origin = new Entry.Origin(trusted ? "the server's registry" : "the namespace's registry", trusted, null);
        this.http = http;
        this.clock = clock;
    }

    @Override
    public synchronized List<Entry> list() {
        if (clock.instant().isAfter(staleAt)) {
            try {
                refresh();
            } catch (IOException | GarageException e) {
                reachable = e instanceof GarageException;
                log.warn("The template registry {} failed: {}", service, e.getMessage());
            }
            staleAt = clock.instant().plus(FRESH_FOR);
        }
        return entries;
    }

    @Override
    public Optional<Entry> find(String name) {
        // One that does not answer would otherwise delay every template in the layers below.
        return Library.super.find(name).or(() -> reachable && !name.matches("\\.*") ? fetch(name) : Optional.empty());
    }

    private void refresh() throws IOException {
        var reply = service.get(
                http,
                service.url(),
                etag.isEmpty() ? Map.of() : Map.of("If-None-Match", etag),
                MAX_LIST_BYTES,
                PATIENCE);
        reachable = true;
        if (reply.status() != 304) {
            entries = body(reply, Listing.class).templates().stream()
                    .map(document -> document.path("name").isString()
                            ? Entry.read(Json.bytes(document), "", origin, false)
                            : new Entry.Broken(new Entry.Problem("", origin.label(), "A template has no `name`")))
                    .toList();
            etag = reply.header("etag");
            entries.stream()
                    .flatMap(entry -> entry.problems().stream())
                    .forEach(problem ->
                            log.warn("Template {} of {}: {}", Json.text(problem.name()), service, problem.message()));
        }
    }

    private Optional<Entry> fetch(String name) {
        String[] parts = service.url().split("(?=\\?)", 2);
        String address =
                parts[0].replaceFirst("(?<!/)/++$", "") + "/" + Text.urlWord(name) + (parts.length > 1 ? parts[1] : "");
        try {
            var document = body(service.get(http, address, Map.of(), Template.MAX_BYTES, PATIENCE), One.class)
                    .template();
            return Optional.of(Entry.read(Json.bytes(document.put("name", name)), name, origin, false));
        } catch (IOException | GarageException e) {
            return Optional.empty();
        }
    }

    private static <T> T body(Http.Fetched reply, Class<T> type) {
        if (!reply.succeeded() || reply.cut()) {
            throw GarageException.invalid(reply.cut() ? "its reply is too large" : "it answered " + reply.status());
        }
        return JsonInput.read(reply.body(), type);
    }
}
