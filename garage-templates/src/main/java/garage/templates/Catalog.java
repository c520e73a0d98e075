package garage.templates;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Libraries in layers. A name belongs to the first that has it. */
public record Catalog(List<Library> layers) {
    /** Both by name. */
    public record Listing(List<Entry.Usable> templates, List<Entry.Problem> problems) {}

    public Listing list() {
        var byName = new TreeMap<String, Entry>();
        var problems = new ArrayList<Entry.Problem>();
        for (var layer : layers) {
            for (var entry : layer.list()) {
                byName.putIfAbsent(entry.name(), entry);
                problems.addAll(entry.problems());
            }
        }
        problems.sort(Comparator.comparing(Entry.Problem::name));
        return new Listing(
                byName.values().stream()
                        .flatMap(entry -> entry instanceof Entry.Usable usable ? Stream.of(usable) : Stream.empty())
                        .toList(),
                problems);
    }

    /** Refuses with the first code if there is none, and with the second if it is broken. */
    public Entry.Usable get(String name, ErrorCode unknown, ErrorCode broken) {
        for (var layer : layers) {
            switch (layer.find(name).orElse(null)) {
                case Entry.Usable usable -> {
                    return usable;
                }
                case Entry.Broken(var problem) ->
                    throw new GarageException(
                            broken,
                            "The template `" + name + "` (" + problem.source() + ") is broken: " + problem.message());
                case null -> {}
            }
        }
        throw new GarageException(unknown, "There is no template `" + Text.head(name, 200) + "`");
    }
}
