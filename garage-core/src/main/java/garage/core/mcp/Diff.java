package garage.core.mcp;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How a server's tools changed, by name. An {@code error} says why they could not be listed. */
public record Diff(
        String provider,
        List<String> added,
        List<String> removed,
        List<String> changed,
        int unchanged,
        @JsonInclude(NON_NULL) @Nullable String error) {
    static Diff between(@Nullable Listing before, Listing after) {
        var left = new TreeMap<String, ListedTool>();
        if (before != null) {
            before.tools().forEach(tool -> left.put(tool.name(), tool));
        }
        var added = new ArrayList<String>();
        var changed = new ArrayList<String>();
        for (var tool : after.tools()) {
            var old = left.remove(tool.name());
            if (!tool.equals(old)) {
                (old == null ? added : changed).add(tool.name());
            }
        }
        int unchanged = after.tools().size() - added.size() - changed.size();
        return new Diff(after.provider(), added, List.copyOf(left.keySet()), changed, unchanged, null);
    }

    static Diff failed(String provider, String error) {
        return new Diff(provider, List.of(), List.of(), List.of(), 0, error);
    }
}
