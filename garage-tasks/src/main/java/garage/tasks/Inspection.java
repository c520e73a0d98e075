package garage.tasks;

import static garage.core.ErrorCode.STORAGE_FULL;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.files.Name;
import garage.core.sandbox.Sandbox;
import garage.core.workspace.FileExchange;
import garage.templates.Contract;
import garage.templates.provision.ShellScript;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Checks one delivery against a contract. Accepted, its files are in the uploads and on disk; refused, it leaves no copy. */
final class Inspection {
    private static final int MAX_FILES = 1000;
    private static final int QUOTED_CHARS = 2000;

    private final Sandbox sandbox;
    private final FileExchange uploads;
    private final Contract contract;
    private final List<String> copies = new ArrayList<>();

    Inspection(Sandbox sandbox, FileExchange uploads, Contract contract) {
        this.sandbox = sandbox;
        this.uploads = uploads;
        this.contract = contract;
    }

    /** @throws GarageException with the reasons, for the agent */
    List<FileExchange.Listed> accept(List<String> named) throws InterruptedException {
        require(named.size() <= MAX_FILES, "too_many", "deliver at most " + MAX_FILES + " files; archive them");
        var missing = named.stream().filter(path -> !isFile(path)).toList();
        require(
                missing.isEmpty(),
                "missing_files",
                "not regular files in the workspace: " + String.join(", ", missing));
        require(!named.isEmpty() || !contract.required(), "no_files", "this task needs a file");
        var paths = named.stream().map(sandbox.files()::relative).distinct().toList();
        long counted = paths.stream().filter(this::counts).count();
        require(
                counted > 0 || paths.isEmpty(),
                "wrong_extension",
                "no file ends in ." + String.join(" or .", contract.extensions()));
        require(
                counted >= contract.minCount(),
                "too_few",
                counted + " of the files count, and " + contract.minCount() + " are needed");
        boolean accepted = false;
        try {
            // By the names that they came under, which a clash changes.
            var placed = new LinkedHashMap<String, FileExchange.Listed>();
            Threads.offload(() -> {
                paths.forEach(path -> placed.put(path, synced(placed(path))));
                return placed;
            });
            if (!contract.equals(Contract.NONE)) {
                inspect(placed);
            }
            accepted = true;
            return List.copyOf(placed.values());
        } finally {
            if (!accepted) {
                copies.stream().filter(copy -> uploads.find(copy).isPresent()).forEach(uploads::delete);
            }
        }
    }

    private void inspect(Map<String, FileExchange.Listed> placed) throws InterruptedException {
        var paths = new ArrayList<String>();
        placed.forEach((name, listed) -> {
            if (counts(name)) {
                paths.add(listed.path());
                try (var file = uploads.open(listed.path())) {
                    require(
                            FileSignature.fits(extension(name), file.path()),
                            "corrupt_file",
                            name + " is empty, or is not really a ." + extension(name) + " file");
                }
            }
        });
        var verify = contract.verify();
        if (verify != null && !(paths.isEmpty() && verify.command().contains("{file}"))) {
            for (String path : verify.command().contains("{file}") ? paths : List.of("")) {
                verify(verify, path);
            }
        }
        placed.values()
                .forEach(file -> require(
                        uploads.holds(file), "verify_failed", file.path() + " changed while it was being checked"));
    }

    private void verify(Contract.Verify verify, String path) throws InterruptedException {
        var parts = List.of(verify.command().split("\\{file}", -1));
        var script = ShellScript.of(
                parts,
                Collections.nCopies(
                        parts.size() - 1, uploads.getSandboxPath().resolve(path).toString()));
        var variables = new HashMap<>(script.variables());
        variables.put("GARAGE_CHECK", script.text());
        variables.put("GARAGE_FOLDER", uploads.getSandboxPath().toString());
        var result = sandbox.run(
                "mkdir -p \"$GARAGE_FOLDER\" && cd \"$GARAGE_FOLDER\" && exec bash -c \"$GARAGE_CHECK\"",
                variables,
                Duration.ofMillis(verify.timeoutMs()));
        require(
                result.succeeded(),
                "verify_failed",
                "the check" + (path.isEmpty() ? "" : " of " + path)
                        + (result.stoppedBecause() != null
                                ? " was killed: " + result.stoppedBecause()
                                : " exited with " + result.exitCode())
                        + "\n" + Text.tail((result.stdout() + result.stderr()).strip(), QUOTED_CHARS));
    }

    /** The file's path within the uploads, where it is copied if it lies elsewhere. */
    private String placed(String path) {
        Path whole = sandbox.files().root().resolve(sandbox.files().stripRoot(path));
        if (whole.startsWith(uploads.root())
                && uploads.find(uploads.root().relativize(whole).toString()).isPresent()) {
            return uploads.root().relativize(whole).toString();
        }
        var folder = new Folder(uploads.root());
        folder.create();
        String base = whole.getFileName().toString();
        int dot = contract.extensions().stream()
                .filter(extension -> base.toLowerCase(Locale.ROOT).endsWith("." + extension))
                .map(extension -> base.length() - extension.length() - 1)
                .min(Comparator.naturalOrder())
                .orElse(base.lastIndexOf('.') > 0 ? base.lastIndexOf('.') : base.length());
        String name = base;
        try (var open = folder.open()) {
            for (int suffix = 1; open.stat(Name.of(name)).isPresent(); suffix++) {
                name = base.substring(0, dot) + "-" + suffix + base.substring(dot);
            }
        }
        copies.add(name);
        folder.copyIn(sandbox.files(), path, name);
        return name;
    }

    private FileExchange.Listed synced(String path) {
        try (var file = uploads.open(path);
                var channel = FileChannel.open(file.path())) {
            channel.force(true);
            return new FileExchange.Listed(path, file.stat().size(), file.stat().modified());
        } catch (IOException e) {
            throw new GarageException(STORAGE_FULL, path + " cannot be stored: " + e.getMessage());
        }
    }

    private boolean isFile(String path) {
        try {
            return sandbox.files()
                    .stat(path)
                    .filter(stat -> stat.kind() == FileKind.FILE)
                    .isPresent();
        } catch (GarageException e) {
            return false;
        }
    }

    private boolean counts(String path) {
        return contract.extensions().isEmpty()
                || contract.extensions().stream()
                        .anyMatch(extension -> path.toLowerCase(Locale.ROOT).endsWith("." + extension));
    }

    private static String extension(String path) {
        return path.substring(path.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
    }

    private static void require(boolean holds, String violation, String reason) {
        if (!holds) {
            throw GarageException.invalid("Not delivered (" + violation + "): " + reason);
        }
    }
}
