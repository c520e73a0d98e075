package garage.core.permission;

import garage.core.GarageException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** @param match a tool, with or without a pattern: {@code Edit}, {@code Bash(git push:*)} */
public record Rule(String match, Setting setting) {
    private static final Pattern FORM = Pattern.compile("([A-Za-z][\\w-]{0,99})(?:\\((\\S.{0,199})\\))?");
    private static final Set<String> EDITORS = Set.of("edit", "write", "applypatch");

    private static final List<String> TOOLS = List.of(
            "Bash",
            "Edit",
            "Read",
            "Glob",
            "Grep",
            "Ls",
            "ViewImage",
            "WebFetch",
            "SpawnAgent",
            "MessageAgent",
            "CallApi");

    /** From the loosest to the strictest. */
    public enum Setting {
        ALLOW,
        ASK,
        NEVER
    }

    public Rule {
        match = match.strip();
        if (!FORM.matcher(match).matches()) {
            throw GarageException.invalid(
                    "`match` must be a tool with an optional pattern, such as Edit or Bash(git push:*)");
        }
        String named = match.split("\\(", 2)[0];
        if (!named.contains("__")
                && TOOLS.stream().noneMatch(known -> tool(known).equals(tool(named)))) {
            throw GarageException.invalid("`match` must name an MCP tool or one of " + String.join(", ", TOOLS));
        }
    }

    /** The same for two spellings of one match. */
    public String key() {
        return tool(match.split("\\(", 2)[0]) + "(" + pattern() + ")";
    }

    /** @param subject one command, path or URL */
    boolean covers(String tool, String subject) {
        String pattern = pattern();
        if (!appliesTo(tool)) {
            return false;
        }
        return pattern.endsWith(":*")
                ? fits(pattern.substring(0, pattern.length() - 2) + " *", subject + " ")
                : fits(pattern, subject);
    }

    boolean appliesTo(String toolName) {
        return tool(match.split("\\(", 2)[0]).equals(tool(toolName));
    }

    private String pattern() {
        int open = match.indexOf('(');
        return open < 0 ? "*" : match.substring(open + 1, match.length() - 1).replaceAll(" +", " ");
    }

    /** Whichever tool changes a file, it is an edit. */
    private static String tool(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replace("_", "");
        return EDITORS.contains(plain) ? "edit" : plain;
    }

    private static boolean fits(String glob, String text) {
        String[] parts = glob.split("\\*", -1);
        if (parts.length == 1 || !text.startsWith(parts[0])) {
            return glob.equals(text);
        }
        int at = parts[0].length();
        for (int part = 1; part < parts.length - 1; part++) {
            int found = text.indexOf(parts[part], at);
            if (found < 0) {
                return false;
            }
            at = found + parts[part].length();
        }
        return text.substring(at).endsWith(parts[parts.length - 1]);
    }
}
