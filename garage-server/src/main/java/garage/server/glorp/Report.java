package garage.server.glorp;

import static garage.core.ErrorCode.STORAGE_FULL;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Consumer;

/** What an import brought, what it skipped, and what needs the operator. Thread-safe. */
public final class Report {
    enum Kind {
        NAMESPACE,
        KEY,
        PROVIDER,
        PROFILE,
        TEMPLATE,
        WORKSPACE,
        SESSION,
        TASK,
        SETTING
    }

    private record Shared(
            Map<Kind, Integer> imported, Map<Kind, Integer> earlier, Set<String> skipped, Set<String> notes) {}

    private final Shared all;
    private final String prefix;

    Report() {
        this(
                new Shared(
                        new ConcurrentHashMap<>(),
                        new ConcurrentHashMap<>(),
                        new ConcurrentSkipListSet<>(),
                        new ConcurrentSkipListSet<>()),
                "");
    }

    private Report(Shared all, String prefix) {
        this.all = all;
        this.prefix = prefix;
    }

    /** The same report, with this in front of each line. */
    Report about(String what) {
        return new Report(all, prefix + Text.head(what, 200) + ": ");
    }

    void count(Kind kind, boolean isNew) {
        (isNew ? all.imported() : all.earlier()).merge(kind, 1, Integer::sum);
    }

    void skip(String why) {
        all.skipped().add(prefix + why);
    }

    void note(String text) {
        all.notes().add(prefix + text);
    }

    /** A refusal skips this one thing. A full disk ends the import. */
    void attempt(String what, Consumer<Report> work) {
        var own = about(what);
        try {
            work.accept(own);
        } catch (GarageException e) {
            if (e.code() == STORAGE_FULL) {
                throw e;
            }
            own.skip(e.getMessage());
        } catch (InvalidPathException e) {
            own.skip("A path in it cannot be used; if it is not ASCII, run this in a UTF-8 locale");
        }
    }

    public List<String> lines() {
        var lines = new ArrayList<>(List.of("%-12s %8s %14s".formatted("", "imported", "here already")));
        for (var kind : Kind.values()) {
            lines.add("%-12s %8s %14s"
                    .formatted(
                            Json.name(kind) + "s",
                            all.imported().getOrDefault(kind, 0),
                            all.earlier().getOrDefault(kind, 0)));
        }
        lines.add(all.skipped().isEmpty() ? "\nNothing was skipped." : "\nSkipped:");
        all.skipped().forEach(line -> lines.add(indented(line)));
        if (!all.notes().isEmpty()) {
            lines.add("\nImported, but changed or in need of you:");
            all.notes().forEach(line -> lines.add(indented(line)));
        }
        return lines;
    }

    private static String indented(String line) {
        return "  " + line.replaceAll("\\p{Cntrl}", "?");
    }
}
