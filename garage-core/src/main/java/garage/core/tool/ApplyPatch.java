package garage.core.tool;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.permission.Clearance;
import garage.core.resource.CpuLimiter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@About(
        "Apply a unified diff, as git diff writes it, to one or more files: all of it or none. Use /dev/null to create or delete.")
record ApplyPatch(String patch) implements Tool {
    /** A file's text, and its mode where that is not the default. */
    private record Content(EditableFile text, @Nullable Integer mode) {}

    @Override
    public Clearance clearance(Folder workspace) {
        return Clearance.patching(UnifiedDiff.parse(patch).stream()
                .flatMap(file -> Stream.concat(Stream.ofNullable(file.from()), Stream.ofNullable(file.to())))
                .map(workspace::relative)
                .distinct()
                .sorted()
                .toList());
    }

    @Override
    public ToolOutput run(Workbench bench) {
        return CpuLimiter.compute(() -> {
            try (var rewrite = new Rewrite(bench.files())) {
                return apply(bench.files(), rewrite);
            }
        });
    }

    private ToolOutput apply(Folder files, Rewrite rewrite) {
        var deadline = new Deadline();
        var before = new HashMap<String, Optional<Content>>();
        var after = new LinkedHashMap<String, Optional<Content>>();
        Function<String, Optional<Content>> current = path -> after.computeIfAbsent(
                path,
                _ -> before.computeIfAbsent(
                        path, _ -> files.stat(path).map(stat -> new Content(rewrite.load(path), stat.mode() & 0777))));
        for (var file : UnifiedDiff.parse(patch)) {
            var source = new Content(EditableFile.EMPTY, null);
            if (file.from() != null) {
                String from = files.relative(file.from());
                source = current.apply(from).orElseThrow(() -> unchanged(from + " does not exist"));
                after.put(from, Optional.empty());
            }
            if (file.from() != null && !file.hunks().isEmpty()) {
                source.text().checkEncodable(file.from(), file.getAddedText());
            }
            String patched = file.applyTo(source.text().raw(), deadline);
            if (file.to() != null) {
                String to = files.relative(file.to());
                if (current.apply(to).isPresent()) {
                    throw unchanged(to + " exists already");
                }
                after.put(
                        to,
                        Optional.of(new Content(
                                source.text().withRaw(patched), file.mode() != null ? file.mode() : source.mode())));
            } else if (!file.hunks().isEmpty() && !patched.isEmpty() && !patched.equals(FileText.BOM)) {
                throw unchanged(file.from() + " holds more than the lines that the patch deletes");
            }
        }
        if (after.equals(before)) {
            throw unchanged("the patch makes no change");
        }
        writeAll(files, before, after);
        return ToolOutput.of(after.entrySet().stream()
                .map(file -> (file.getValue().isEmpty() ? "Deleted " : "Wrote ") + file.getKey())
                .collect(joining("\n")));
    }

    /** Not to be interrupted: half a patch is worse than a late abort. */
    private static void writeAll(
            Folder files, Map<String, Optional<Content>> before, Map<String, Optional<Content>> after) {
        Threads.await(CompletableFuture.runAsync(
                () -> {
                    var done = new ArrayList<String>();
                    try {
                        after.forEach((path, content) -> {
                            store(files, path, content);
                            done.add(path);
                        });
                    } catch (GarageException e) {
                        done.reversed().forEach(path -> store(files, path, requireNonNull(before.get(path))));
                        throw unchanged(e.getMessage());
                    }
                },
                Threads.PLATFORM));
    }

    private static void store(Folder files, String path, Optional<Content> content) {
        content.ifPresentOrElse(
                file -> files.write(path, file.text().toBytes(), file.mode()), () -> files.delete(path));
    }

    private static GarageException unchanged(String reason) {
        return GarageException.invalid("Nothing was changed: " + reason);
    }
}
