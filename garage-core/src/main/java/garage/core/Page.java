package garage.core;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A request for the {@code limit} items that come next after the one named {@code before}, going back in time. */
public record Page(int limit, @Nullable String before) {
    public static final Page ALL = new Page(Integer.MAX_VALUE, null);

    public <T> List<T> of(List<T> newestFirst, Function<T, String> id) {
        int from = 0;
        if (before != null) {
            while (from < newestFirst.size() && !id.apply(newestFirst.get(from)).equals(before)) {
                from++;
            }
            if (from++ == newestFirst.size()) {
                throw GarageException.invalid("`before` must be the id of an item in this listing");
            }
        }
        return newestFirst.subList(from, (int) Math.min(newestFirst.size(), (long) from + limit));
    }
}
