package garage.server.cli.verbs;

import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.server.client.Terminal;
import java.util.HashSet;
import java.util.List;
import java.util.function.BiFunction;
import tools.jackson.databind.JsonNode;

/**
 * A route that pages by {@code limit} and {@code before}. Each page is printed and dropped, and only its ids are
 * kept. An input whose key is {@code where/<field>} keeps only the items with that value. The first column is the id.
 */
record Listing(String route, String field, List<Column> columns, BiFunction<JsonNode, Invocation, JsonNode> edit) {
    private static final int PAGE = 500;
    private static final int ON_A_SCREEN = 50;

    static Listing of(String route, String field, Column... columns) {
        return new Listing(route, field, List.of(columns), (item, _) -> item);
    }

    Listing showing(BiFunction<JsonNode, Invocation, JsonNode> edited) {
        return new Listing(route, field, columns, edited);
    }

    Verb verb(String name, String about, Input... inputs) {
        return Verb.doing(name, about, this::print, inputs)
                .with(List.of(
                        Input.whole(
                                "--limit N",
                                "limit",
                                "Show at most this many (default: " + ON_A_SCREEN
                                        + " on a terminal, and otherwise all)."),
                        Input.flag("-a|--all", "all", "Show them all."),
                        Input.text("--before ID", "before", "Start after this one.")));
    }

    private int print(Invocation call) {
        boolean cutUnasked = call.terminal().showsResults()
                && !call.json()
                && !call.flag("all")
                && !call.values().has("limit");
        long limit = call.take("limit").asLong(cutUnasked ? ON_A_SCREEN : Long.MAX_VALUE);
        if (limit < 1) {
            throw GarageException.invalid("--limit must be at least 1");
        }
        var where = call.take("where");
        var table = new Table(columns, call.terminal());
        var seenIds = new HashSet<String>();
        boolean startsAtFirstPage = call.text("before").isEmpty();
        boolean isRereadingFirstPage = false;
        int pageCount = 0;
        long shown = 0;
        boolean more = true;
        while (more && shown < limit) {
            long size = where.isEmpty() ? Math.min(PAGE - 1, limit - shown) + 1 : PAGE;
            var page = call.call(route + (route.contains("?") ? "&" : "?") + "before={before}&limit=" + size)
                    .path(field);
            var matching = page.valueStream()
                    .filter(item -> matches(item, where) && seenIds.add(getId(item)))
                    .toList();
            var items = matching.stream()
                    .limit(limit - shown)
                    .map(item -> edit.apply(item, call))
                    .toList();
            if (!call.json()) {
                table.print(items);
            } else if (!items.isEmpty()) { // One array, which a failure on the way leaves visibly unfinished.
                call.terminal()
                        .result(items.stream()
                                .map(Terminal::asJson)
                                .collect(joining("\n,", shown == 0 ? "[" : ",", "")));
            }
            call.terminal().requireReader();
            shown += items.size();
            more = page.size() == size || matching.size() > items.size();
            call.values().put("before", getId(page.path(page.size() - 1)));
            pageCount++;
            if (isRereadingFirstPage) {
                more = matching.size() > items.size();
                break;
            }
            // An item that became active meanwhile has moved from a page not yet read to the first.
            if (!more && pageCount > 1 && startsAtFirstPage && isOrderedByActivity()) {
                call.values().put("before", "");
                isRereadingFirstPage = true;
                more = true;
            }
        }
        if (call.json()) {
            call.terminal().result(shown == 0 ? "[]" : "]");
        } else if (shown == 0) {
            call.terminal().note("There are none.");
        } else if (more && cutUnasked) {
            call.terminal().note("These are the latest " + shown + ". For more, give --all or --limit.");
        }
        return Exit.OK;
    }

    private String getId(JsonNode item) {
        return item.at(columns.getFirst().pointers()).asString("");
    }

    private boolean isOrderedByActivity() {
        return field.equals("sessions");
    }

    private static boolean matches(JsonNode item, JsonNode where) {
        return where.propertyStream()
                .allMatch(wanted -> item.path(wanted.getKey())
                        .asString("")
                        .equals(wanted.getValue().asString()));
    }
}
