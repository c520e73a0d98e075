package garage.core.mcp;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A server as a session sees it. Its {@code url} is empty if it has none. */
@JsonInclude(NON_NULL)
public record Status(
        String id,
        String name,
        String url,
        @Nullable String description,
        @Nullable List<String> tags,
        boolean active,
        State state,
        int toolCount,
        List<String> tools,
        @Nullable String error) {
    /** Connections are made on demand, so a server counts as connected if the last use of it reached it. */
    public enum State {
        CONNECTED,
        ERROR,
        INACTIVE
    }

    static Status inactive(String id) {
        return new Status(id, id, "", null, null, false, State.INACTIVE, 0, List.of(), null);
    }

    Status listed(Listing listing) {
        var names = listing.toolNames();
        String shown = requireNonNullElse(listing.server().shownUrl(), "");
        return new Status(id, name, shown, description, tags, true, State.CONNECTED, names.size(), names, null);
    }

    Status failed(String why) {
        return new Status(id, name, url, description, tags, true, State.ERROR, toolCount, tools, why);
    }
}
