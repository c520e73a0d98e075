package garage.templates;

import java.util.List;
import java.util.Optional;

/** One layer of a catalog. Thread-safe. */
public interface Library {
    /** Of two with one name, the first counts. */
    List<Entry> list();

    default Optional<Entry> find(String name) {
        return list().stream().filter(entry -> entry.name().equals(name)).findFirst();
    }
}
