package garage.core.knowledge;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Markdown file's leading block of {@code name: value} lines, as people write them: a small, forgiving part of YAML. */
record FrontMatter(Map<String, String> fields, String body) {
    private static final Pattern FIELD = Pattern.compile("([A-Za-z][\\w-]*):(?:\\s+(.*))?", Pattern.DOTALL);

    /** The lines that continue a value, and the items of a list, are joined by spaces. */
    static FrontMatter of(String text) {
        var lines = text.lines().toList();
        int end = lines.isEmpty() || !lines.getFirst().strip().equals("---")
                ? 0
                : 1
                        + lines.subList(1, lines.size()).stream()
                                .map(String::stripTrailing)
                                .toList()
                                .indexOf("---");
        var raw = new LinkedHashMap<String, StringBuilder>();
        var current = new StringBuilder();
        for (String line : lines.subList(Math.min(1, end), end)) {
            var field = FIELD.matcher(line.stripTrailing());
            if (field.matches()) {
                current =
                        new StringBuilder(requireNonNullElse(field.group(2), "").replaceFirst("^[|>][+-]?$", ""));
                raw.put(field.group(1).toLowerCase(Locale.ROOT), current);
            } else if (!line.isBlank() && !line.startsWith("#")) {
                current.append(' ').append(line.strip().replaceFirst("^- ", ""));
            }
        }
        var fields = new HashMap<String, String>();
        raw.forEach((name, value) -> fields.put(name, unquoted(value.toString().strip())));
        return new FrontMatter(
                fields,
                String.join("\n", lines.subList(end == 0 ? 0 : end + 1, lines.size()))
                        .strip());
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(fields.get(name)).filter(value -> !value.isEmpty());
    }

    private static String unquoted(String value) {
        if (value.length() < 2 || value.charAt(0) != value.charAt(value.length() - 1)) {
            return value;
        }
        String inner = value.substring(1, value.length() - 1);
        return switch (value.charAt(0)) {
            case '\'' -> inner.replace("''", "'");
            case '"' ->
                Pattern.compile("\\\\(.)")
                        .matcher(inner)
                        .replaceAll(escape ->
                                escape.group(1).matches("[nt]") ? " " : Matcher.quoteReplacement(escape.group(1)));
            default -> value;
        };
    }
}
