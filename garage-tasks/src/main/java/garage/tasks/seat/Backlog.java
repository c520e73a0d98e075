package garage.tasks.seat;

import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.store.Documents;
import garage.core.store.Sql;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** One project's queue of work. Guarded by its {@link Project}. */
record Backlog(String project, Documents documents, Clock clock) {
    static final Documents.Kind<Item> KIND = new Documents.Kind<>("item", Item.class);
    private static final int MAX_ITEMS = 2000;

    /** The heaviest first, and of those the oldest. */
    List<Item> list() {
        return documents.list(KIND, project).stream()
                .sorted(Comparator.comparingInt(Item::weight).reversed())
                .toList();
    }

    Item get(String id) {
        return documents
                .find(KIND, project, id)
                .orElseThrow(() -> new GarageException(NOT_FOUND, "The queue has no such item"));
    }

    Item add(Item.Fields fields) {
        documents.requireRoom(KIND, project, MAX_ITEMS, "items in a queue");
        return save(Item.of(fields, clock.instant()));
    }

    Item save(Item item) {
        documents.write(saving(item));
        return item;
    }

    Consumer<Sql> saving(Item item) {
        return documents.saving(KIND, project, item.id(), item);
    }

    /** The attempt still counts. */
    Consumer<Sql> releasing(String holder) {
        return list().stream()
                .filter(item -> item.isHeldBy(holder))
                .map(item -> saving(item.released("Its agent is gone")))
                .reduce(_ -> {}, Consumer::andThen);
    }

    void delete(String id) {
        documents.write(documents.deleting(KIND, project, get(id).id()));
    }
}
