package garage.core.mcp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Secret;
import garage.core.Text;
import garage.core.files.Stat;
import garage.core.sandbox.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;

/**
 * The servers that a workspace's own files name. The agent can write those, so they get no secret of Garage's, reach
 * only what the sandbox may, and cannot name a command, which would run unasked. Thread-safe.
 */
final class ProjectServers {
    private static final List<String> FILES = List.of("glorp.json", ".glorp/config.json");
    private static final int MAX_FILE_BYTES = 256 * 1024;

    /** @param auth a token, or an object with a {@code token} */
    record Entry(
            String url,
            @Nullable Object auth,
            @Nullable Map<String, Secret> headers,
            @Nullable String name,
            @Nullable String description,
            @Nullable List<String> tags,
            @Nullable Boolean enabled,
            @Nullable Boolean autoConnect) {}

    private record Found(Status status, @Nullable Listing listing) {}

    private record Reading(List<Optional<Stat>> files, Set<String> taken, List<Found> found) {}

    private final McpServers servers;
    private final Sandbox sandbox;
    private final ReentrantLock reading = new ReentrantLock();
    private volatile Reading last = new Reading(List.of(Optional.empty(), Optional.empty()), Set.of(), List.of());

    ProjectServers(McpServers servers, Sandbox sandbox) {
        this.servers = servers;
        this.sandbox = sandbox;
    }

    /** Lists the servers again if a file has changed, leaving out those whose names are taken. */
    void refresh(Set<String> taken) throws InterruptedException {
        reading.lockInterruptibly();
        try {
            var files = FILES.stream().map(this::stat).toList();
            if (!files.equals(last.files()) || !taken.equals(last.taken())) {
                last = new Reading(files, taken, read(taken));
            }
        } finally {
            reading.unlock();
        }
    }

    Stream<Listing> listings() {
        return last.found().stream().flatMap(found -> Stream.ofNullable(found.listing()));
    }

    Stream<Status> status() {
        return last.found().stream().map(Found::status);
    }

    private Optional<Stat> stat(String file) {
        try {
            return sandbox.files().stat(file);
        } catch (GarageException e) { // A link that leads out of the workspace, say.
            return Optional.empty();
        }
    }

    private List<Found> read(Set<String> taken) throws InterruptedException {
        var found = new ArrayList<Found>();
        var entries = new TreeMap<String, JsonNode>();
        for (String file : FILES) {
            try {
                if (stat(file).isPresent()) {
                    section(file).properties().forEach(entry -> entries.putIfAbsent(entry.getKey(), entry.getValue()));
                }
            } catch (GarageException e) {
                found.add(new Found(Status.inactive(file).failed(e.getMessage()), null));
            }
        }
        entries.keySet().removeAll(taken);
        var listings = new ArrayList<Callable<Found>>();
        entries.forEach((id, entry) -> listings.add(() -> list(id, entry)));
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            threads.invokeAll(listings).forEach(listed -> found.add(listed.resultNow()));
        }
        return List.copyOf(found);
    }

    private JsonNode section(String file) {
        byte[] text = sandbox.files().read(file, MAX_FILE_BYTES + 1);
        if (text.length > MAX_FILE_BYTES) {
            throw GarageException.invalid(file + " is larger than 256 KiB");
        }
        JsonNode section;
        try {
            section = Json.MAPPER
                    .reader()
                    .withFeatures(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                    .readTree(text)
                    .path("mcp");
        } catch (JacksonException e) {
            var at = e.getLocation();
            throw GarageException.invalid(
                    file + " is not valid JSON" + (at == null ? "" : " at line " + at.getLineNr()));
        }
        if (!section.isMissingNode() && (!section.isObject() || section.size() > ListingStore.MAX_SERVERS)) {
            throw GarageException.invalid("`mcp` must map at most " + ListingStore.MAX_SERVERS + " names to servers");
        }
        return section;
    }

    private Found list(String id, JsonNode json) throws InterruptedException {
        var status = Status.inactive(Text.head(id, 64));
        try {
            if (!json.isObject() || json.has("command")) {
                throw GarageException.invalid(
                        "A workspace's own file can only give a `url`; install a `command` through the API");
            }
            var entry = JsonInput.bind(json, Entry.class);
            var identity = new McpServer.Identity(
                    "default",
                    Secret.ofNullable((json.path("auth").isObject() ? json.at("/auth/token") : json.path("auth"))
                            .stringValue(null)),
                    requireNonNullElse(entry.headers(), Map.of()),
                    null);
            var server = new McpServer(id, entry.url(), null, null, null, null, List.of(identity));
            status = new Status(
                    status.id(),
                    requireNonNullElse(entry.name(), status.id()),
                    requireNonNull(server.shownUrl()),
                    entry.description(),
                    entry.tags(),
                    false,
                    Status.State.INACTIVE,
                    0,
                    List.of(),
                    null);
            if (Boolean.FALSE.equals(entry.enabled()) || Boolean.FALSE.equals(entry.autoConnect())) {
                return new Found(status, null);
            }
            if (Pattern.compile("\\{(env|file):")
                    .matcher(Secret.revealJson(server).toString())
                    .find()) {
                throw GarageException.invalid(
                        "{env:…} and {file:…} are not filled in a workspace's own file; install the server through the API");
            }
            server.check();
            var listing = servers.list(server, Listing.Origin.WORKSPACE, () -> sandbox);
            return new Found(status.listed(listing), listing);
        } catch (GarageException e) {
            return new Found(status.failed(e.getMessage()), null);
        }
    }
}
