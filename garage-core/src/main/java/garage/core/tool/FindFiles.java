package garage.core.tool;

import static java.util.stream.Collectors.joining;

import garage.core.files.Folder;
import garage.core.resource.CpuLimiter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

@About(
        "Find files by name, newest first. Like grep, it covers every file that git tracks, and skips git-ignored files and dependencies unless path names them.")
record FindFiles(
        @About("Such as *.md or src/**/*.{js,ts}") String pattern,

        @About("Folder to search; default: the workspace") @Nullable
        String path,

        @About("Default 500") @Nullable Integer limit)
        implements Tool {
    private record Found(String path, Instant modified) {}

    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        return CpuLimiter.compute(() -> search(bench.files()));
    }

    private ToolOutput search(Folder workspace) {
        var found = new ArrayList<Found>();
        new ProjectWalk(workspace, path, pattern, new Deadline()).run((directory, entry, file, _) -> {
            directory.stat(entry.name()).ifPresent(stat -> found.add(new Found(file, stat.modified())));
            return true;
        });
        found.sort(Comparator.comparing(Found::modified).reversed());
        int most = Toolbox.within(limit, 500, 1, 2000);
        String shown = found.stream().limit(most).map(Found::path).collect(joining("\n"));
        return ToolOutput.of(
                found.isEmpty()
                        ? "No files match."
                        : shown + (found.size() > most ? "\n[" + (found.size() - most) + " more files]" : ""));
    }
}
