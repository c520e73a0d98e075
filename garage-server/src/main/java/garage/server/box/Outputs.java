package garage.server.box;

import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.files.Folder;
import garage.core.files.Handle;
import garage.core.files.Stat;
import garage.templates.box.Manifest;
import garage.templates.box.Policy;
import java.io.IOException;
import java.net.URL;
import java.nio.channels.FileChannel;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds what one turn made, and sends each file the way that the policy says. None is held in memory. */
final class Outputs {
    private static final int MAX_FILES = 10_000;
    /** As base64 it fits in the 100 MiB that a client takes in a frame. */
    private static final long MAX_INLINE_BYTES = 64 << 20;

    private static final Map<String, String> TYPES = Map.ofEntries(
            Map.entry("csv", "text/csv"),
            Map.entry("gif", "image/gif"),
            Map.entry("html", "text/html"),
            Map.entry("jpeg", "image/jpeg"),
            Map.entry("jpg", "image/jpeg"),
            Map.entry("json", "application/json"),
            Map.entry("md", "text/markdown"),
            Map.entry("mp3", "audio/mpeg"),
            Map.entry("mp4", "video/mp4"),
            Map.entry("pdf", "application/pdf"),
            Map.entry("png", "image/png"),
            Map.entry("txt", "text/plain"),
            Map.entry("wav", "audio/wav"),
            Map.entry("webm", "video/webm"),
            Map.entry("webp", "image/webp"));

    private final Box box;
    private final Folder sandbox;
    private final Policy policy;
    private final String keyFolder;
    private final Map<OutputFile, Stat.Stamp> before;
    private long inlined;

    /**
     * Notes what is there before the turn.
     *
     * @param keyFolder where in a bucket the files go, beneath a rule's prefix
     */
    Outputs(Box box, Folder sandbox, Policy policy, String keyFolder) {
        this.box = box;
        this.sandbox = sandbox;
        this.policy = policy;
        this.keyFolder = keyFolder;
        before = readStamps();
    }

    /** @param named paths to add under their last names, unless the output mount has given that name already */
    Map<String, Output> collect(List<String> named) {
        var openers = new TreeMap<String, Supplier<Handle>>();
        readStamps().entrySet().stream()
                .filter(entry -> !entry.getValue().equals(before.get(entry.getKey())))
                .map(Map.Entry::getKey)
                .sorted(Comparator.comparing(file -> !file.hasUtf8Path())) // An escaped name gives way to a real one.
                .forEach(file -> putUnderFreeName(openers, file.formatName(), file::openFile));
        var mountNames = Set.copyOf(openers.keySet());
        for (String path : named.stream().map(sandbox::relative).distinct().toList()) {
            String name = path.substring(path.lastIndexOf('/') + 1);
            if (!mountNames.contains(name)) {
                putUnderFreeName(openers, name, () -> sandbox.openFile(path));
            }
        }
        if (openers.size() > MAX_FILES) {
            throw GarageException.invalid(
                    "The turn made " + openers.size() + " outputs, and may make " + MAX_FILES + "; have it pack them");
        }
        var outputs = new LinkedHashMap<String, Output>();
        openers.forEach((name, opener) -> {
            try {
                outputs.put(name, send(name, opener));
            } catch (GarageException | IOException e) {
                // No client will learn their ids.
                outputs.values().stream()
                        .flatMap(output -> output instanceof Output.Server kept ? Stream.of(kept.id()) : Stream.empty())
                        .forEach(box.shelf()::remove);
                throw GarageException.invalid("The output " + Json.text(name) + " failed. " + e.getMessage());
            }
        });
        return outputs;
    }

    private static void putUnderFreeName(Map<String, Supplier<Handle>> openers, String name, Supplier<Handle> opener) {
        int baseNameIndex = name.lastIndexOf('/') + 1;
        String freeName = name;
        for (int number = 2; openers.putIfAbsent(freeName, opener) != null; number++) {
            freeName = name.substring(0, baseNameIndex) + number + "-" + name.substring(baseNameIndex);
        }
    }

    private Output send(String name, Supplier<Handle> opener) throws IOException {
        String mime = TYPES.getOrDefault(
                name.contains(".") ? name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT) : "",
                "application/octet-stream");
        try (var file = opener.get();
                var bytes = FileChannel.open(file.path())) {
            long size = bytes.size();
            var use = policy.choose(
                            size, adapter -> adapter != Policy.Adapter.INLINE || inlined + size <= MAX_INLINE_BYTES)
                    .orElseThrow(() -> GarageException.invalid("A prompt's inline outputs may have "
                            + (MAX_INLINE_BYTES >> 20) + " MiB in all, and the policy has no other way for it"));
            return switch (use.adapter()) {
                case INLINE -> {
                    inlined += size;
                    yield new Output.Inline(name, mime, new Output.Content(opener, name, (int) size));
                }
                case LOCAL_SERVER -> {
                    String id = box.shelf().put(bytes, size, name, mime, use.ttl());
                    yield new Output.Server(name, mime, size, id, box.publicUrl() + "/files/" + id);
                }
                case S3 -> {
                    var place = requireNonNull(use.options());
                    String key = place.root() + keyFolder + "/" + name;
                    box.buckets().named(place).put(key, bytes, size, mime);
                    yield new Output.S3(name, mime, requireNonNull(place.bucket()), key, place.region());
                }
                case URL -> throw new AssertionError("No outputs policy has it");
            };
        }
    }

    private Map<OutputFile, Stat.Stamp> readStamps() {
        return sandbox.mount(Manifest.OUTPUT)
                .map(mount -> OutputFile.listAll(mount.folder()))
                .orElse(Map.of());
    }
}
