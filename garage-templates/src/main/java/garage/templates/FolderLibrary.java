package garage.templates;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The operator's template files, looked at afresh for each request. */
public final class FolderLibrary implements Library {
    private static final Logger log = LoggerFactory.getLogger(FolderLibrary.class);
    private static final Pattern NAME = Pattern.compile("(?i)([^.].*)\\.json");
    /** A file's time is coarse, so one this young may change again without its showing. */
    private static final long SETTLED_MS = 2000;

    private record Version(
            long size, FileTime modified, @Nullable Object identity) {}

    private record Parsed(@Nullable Version settled, Entry entry) {}

    private final Path folder;
    private final Map<String, Parsed> parsed = new ConcurrentHashMap<>();

    public FolderLibrary(Path folder) {
        this.folder = folder.toAbsolutePath();
    }

    @Override
    public List<Entry> list() {
        var files = fileNames(folder);
        parsed.keySet().retainAll(files);
        var holders = new HashMap<String, String>();
        return files.stream()
                .map(file -> Map.entry(file, entry(file)))
                .sorted(Comparator.comparing(found -> !found.getValue().name().equals(stem(found.getKey()))))
                .map(found -> {
                    String name = found.getValue().name();
                    String holder = holders.putIfAbsent(name, found.getKey());
                    return holder == null
                            ? found.getValue()
                            : new Entry.Broken(new Entry.Problem(
                                    name, found.getKey(), holder + " has the same name, and is used"));
                })
                .toList();
    }

    public static SortedSet<String> fileNames(Path folder) {
        return Stream.of(requireNonNullElse(folder.toFile().list(), new String[0]))
                .filter(NAME.asMatchPredicate())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public static Entry read(Path file, boolean strict) {
        String name = file.getFileName().toString();
        try (var in = Files.newInputStream(file)) {
            return Entry.read(
                    in.readNBytes(Template.MAX_BYTES + 1),
                    stem(name),
                    new Entry.Origin(name, true, file.toAbsolutePath().getParent()),
                    strict);
        } catch (IOException e) {
            return new Entry.Broken(new Entry.Problem(
                    stem(name),
                    name,
                    e instanceof NoSuchFileException ? "There is no such file" : "The file cannot be read"));
        }
    }

    private Entry entry(String name) {
        var version = settledVersion(folder.resolve(name));
        var known = parsed.get(name);
        if (known != null && version != null && version.equals(known.settled())) {
            return known.entry();
        }
        var entry = read(folder.resolve(name), false);
        if (known == null || !known.entry().problems().equals(entry.problems())) {
            entry.problems().forEach(problem -> log.warn("Template {}: {}", folder.resolve(name), problem.message()));
        }
        parsed.put(name, new Parsed(version, entry));
        return entry;
    }

    private static @Nullable Version settledVersion(Path file) {
        try {
            var attributes = Files.readAttributes(file, BasicFileAttributes.class);
            return System.currentTimeMillis() - attributes.lastModifiedTime().toMillis() < SETTLED_MS
                    ? null
                    : new Version(attributes.size(), attributes.lastModifiedTime(), attributes.fileKey());
        } catch (IOException e) {
            return null;
        }
    }

    private static String stem(String file) {
        return file.replaceFirst("(?i)\\.json$", "");
    }
}
