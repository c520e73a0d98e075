package garage.core.session;

import garage.core.GarageException;
import garage.core.Json;
import java.util.List;

/** Events for any number of watchers, from the moment that each begins to watch. Thread-safe. */
public final class Feed {
    private final Audience audience = new Audience();

    public Subscription subscribe() {
        return audience.add(List.of(), false);
    }

    public boolean isWatched() {
        return audience.size() > 0;
    }

    public void publish(Object event) {
        if (isWatched()) {
            audience.offer(List.of(new Frame(Json.text(event), 0)));
        }
    }

    public void close(GarageException reason) {
        audience.end(reason);
    }
}
