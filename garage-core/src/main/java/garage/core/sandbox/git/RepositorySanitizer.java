package garage.core.sandbox.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.files.FileKind;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Disables whatever could make the host's git run a program in a git directory that a command created. Deletes nothing. */
final class RepositorySanitizer {
    private static final int MAX_CONFIG_BYTES = 1 << 20;
    private static final int MAX_DEPTH = 64;
    private static final String DISABLED_SUFFIX = ".disabled-";
    private static final Name CONFIG = new Name("config");
    private static final Pattern SECTION = Pattern.compile("\\[([a-z]+)(?: \"[^\"\\\\\\p{Cntrl}]*\")?]");
    private static final Pattern ASSIGNMENT = Pattern.compile("[\t ]*([A-Za-z]+) = (?!-|.*::)[^\\\\\\p{Cntrl}]*");
    private static final Pattern HARMLESS_SETTING = Pattern.compile(
            "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf|sparsecheckout(cone)?)"
                    + "|extensions\\.(objectformat|refstorage)|remote\\.(url|fetch|promisor|partialclonefilter|tagopt)"
                    + "|branch\\.(remote|merge)|user\\.(name|email)");

    private final List<String> disabledNames = new ArrayList<>();

    private RepositorySanitizer() {}

    /**
     * Returns the names that it disabled.
     *
     * @param isFinal whether no command will follow. Only then is an unfinished rebase, whose list may run commands, disabled
     */
    static List<String> sanitize(Handle gitDirectory, boolean isFinal) {
        var sanitizer = new RepositorySanitizer();
        gitDirectory.unlock();
        sanitizer.disableLinks(gitDirectory, 0);
        for (String name : List.of("commondir", "config.worktree", "modules")) {
            sanitizer.disable(gitDirectory, new Name(name));
        }
        if (isFinal) {
            sanitizer.disable(gitDirectory, new Name("rebase-merge"));
        }
        sanitizer.disableHooks(gitDirectory);
        sanitizer.disableUnsafeIndex(gitDirectory, sanitizer.filterConfig(gitDirectory));
        return sanitizer.disabledNames;
    }

    /** Renames {@code name}, so that git no longer finds it. Returns whether it existed. */
    static boolean renameToDisabled(Handle directory, Name name) {
        if (directory.stat(name).isEmpty()) {
            return false;
        }
        directory.unlock();
        String prefix = name.raw().substring(0, Math.min(name.raw().length(), 200));
        return directory.moveIfFree(name, directory, new Name(prefix + Ids.fresh(DISABLED_SUFFIX)));
    }

    private void disable(Handle directory, Name name) {
        if (renameToDisabled(directory, name)) {
            disabledNames.add(name.toString());
        }
    }

    /** Git writes through a link such as {@code logs/HEAD}, and reads other repositories through {@code alternates}. */
    private void disableLinks(Handle directory, int depth) {
        for (var entry : RepositoryFinder.listEntries(directory)) {
            String name = entry.name().raw();
            if (name.contains(DISABLED_SUFFIX)) {
                continue;
            }
            if (entry.kind() == FileKind.LINK || depth == MAX_DEPTH || (name.equals("alternates") && depth == 2)) {
                disable(directory, entry.name());
            } else if (entry.kind() == FileKind.FOLDER) {
                try (var child = directory.folderOrNull(entry.name())) {
                    if (child != null) {
                        disableLinks(child, depth + 1);
                    }
                }
            }
        }
    }

    private void disableHooks(Handle gitDirectory) {
        var name = new Name("hooks");
        try (var hooks = gitDirectory.folderOrNull(name)) {
            if (hooks != null
                    && RepositoryFinder.listEntries(hooks).stream()
                            .anyMatch(hook -> !hook.name().raw().endsWith(".sample"))) {
                disable(gitDirectory, name);
            }
        }
    }

    private void disableUnsafeIndex(Handle gitDirectory, String config) {
        var name = new Name("index");
        try {
            var index = GitIndex.parse(
                    readFile(gitDirectory, name, GitIndex.MAX_BYTES), config.contains("= sha256") ? 32 : 20);
            if (index.isComplete() && !index.hasUnsafePath()) {
                return;
            }
        } catch (GarageException e) {
            // Missing, or not to be trusted.
        }
        disable(gitDirectory, name);
    }

    /** Keeps only the lines that are known to be harmless, in a form that git can read in one way only, and returns them. */
    private String filterConfig(Handle gitDirectory) {
        String original;
        try {
            original = new String(readFile(gitDirectory, CONFIG, MAX_CONFIG_BYTES), ISO_8859_1);
        } catch (GarageException e) {
            disable(gitDirectory, CONFIG);
            return "";
        }
        var filtered = new StringBuilder();
        String section = "";
        for (String line : original.split("\n", -1)) {
            var header = SECTION.matcher(line);
            var assignment = ASSIGNMENT.matcher(line);
            if (line.startsWith("[")) {
                section = header.matches() ? header.group(1) : "";
            }
            if (header.matches()
                    || (assignment.matches()
                            && HARMLESS_SETTING
                                    .matcher(section + "." + assignment.group(1).toLowerCase(Locale.ROOT))
                                    .matches())) {
                filtered.append(line).append('\n');
            }
        }
        if (!original.contentEquals(filtered)) {
            disable(gitDirectory, CONFIG);
            try (var file = gitDirectory.create(CONFIG)) {
                byte[] bytes = filtered.toString().getBytes(ISO_8859_1);
                file.write(bytes, bytes.length, 0);
            }
        }
        return filtered.toString();
    }

    private static byte[] readFile(Handle directory, Name name, int maxBytes) {
        try (var file = directory.file(name)) {
            var stat = file.stat();
            if (stat.kind() != FileKind.FILE || stat.size() > maxBytes) {
                throw GarageException.invalid(name + " is not a regular file of at most " + maxBytes + " bytes");
            }
            return file.read((int) stat.size());
        }
    }
}
