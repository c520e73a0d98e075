package garage.templates;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The templates that come with Garage. Any other of the same name takes their place. */
public final class BuiltInLibrary implements Library {
    private static final List<String> NAMES = List.of("blank", "csv", "git-repo", "maven", "node", "pdf", "report");

    private final Map<String, Entry> parsed = new ConcurrentHashMap<>();

    @Override
    public List<Entry> list() {
        return NAMES.stream().flatMap(name -> find(name).stream()).toList();
    }

    @Override
    public Optional<Entry> find(String name) {
        return !NAMES.contains(name)
                ? Optional.empty()
                : Optional.of(parsed.computeIfAbsent(
                        name,
                        _ -> Entry.read(
                                Text.resource(BuiltInLibrary.class, "builtin/" + name + ".json")
                                        .getBytes(UTF_8),
                                name,
                                new Entry.Origin("built-in", true, null),
                                true)));
    }
}
