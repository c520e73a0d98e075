package garage.core.tool;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.files.FileKind;
import garage.core.files.Handle;
import garage.core.files.Stat;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

@About("List one folder: folders first, then files with their sizes.")
record ListFolder(
        @About("Default: the workspace") @Nullable String path,
        @JsonProperty("show_hidden") @Nullable Boolean showHidden)
        implements Tool {
    private static final int MAX_ENTRIES = 500;

    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        try (var folder = bench.files().openFolder(requireNonNullElse(path, "."))) {
            var entries = folder.list().stream()
                    .filter(entry -> Boolean.TRUE.equals(showHidden)
                            || !entry.name().raw().startsWith("."))
                    .sorted(Comparator.comparing(entry -> entry.kind() != FileKind.FOLDER))
                    .toList();
            String shown = entries.stream()
                    .limit(MAX_ENTRIES)
                    .map(entry -> line(folder, entry))
                    .collect(joining("\n"));
            return ToolOutput.of(
                    entries.isEmpty()
                            ? "(empty folder)"
                            : shown
                                    + (entries.size() > MAX_ENTRIES
                                            ? "\n[" + (entries.size() - MAX_ENTRIES) + " more entries]"
                                            : ""));
        }
    }

    private static String line(Handle folder, Handle.Entry entry) {
        return entry.name()
                + switch (entry.kind()) {
                    case FOLDER -> "/";
                    case FILE ->
                        " (" + folder.stat(entry.name()).map(Stat::size).orElse(0L) + " bytes)";
                    case LINK -> " (link)";
                    case SPECIAL -> " (special file)";
                };
    }
}
