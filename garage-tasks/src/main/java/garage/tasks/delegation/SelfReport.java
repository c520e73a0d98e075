package garage.tasks.delegation;

import static java.util.Objects.requireNonNullElse;

import garage.core.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What the worker says of its work, from the last {@code ## RESULT} block of its final message. */
@JsonNaming(SnakeCaseStrategy.class)
record SelfReport(
        String status,
        String summary,
        @Nullable String filesChanged,
        @Nullable String tests,
        List<String> concerns,
        @Nullable String needs) {
    static final String MISSING = "missing";

    private static final int MAX_FIELD = 1500;
    private static final Pattern HEADING = Pattern.compile("(?i)#{1,6} *\\**RESULT\\**:?");
    private static final Pattern FIELD =
            Pattern.compile("(?is)[-* ]*+(status|summary|files_changed|tests|concerns|needs)\\**:\\**(.*)");

    static SelfReport of(String message) {
        Map<String, StringBuilder> fields = null;
        var current = new StringBuilder();
        for (String line : message.lines().map(String::strip).toList()) {
            var field = FIELD.matcher(line);
            if (HEADING.matcher(line).matches()) {
                fields = new HashMap<>();
            } else if (fields != null && field.matches()) {
                current = new StringBuilder(field.group(2));
                fields.put(field.group(1).toLowerCase(Locale.ROOT), current);
            } else if (fields != null && !line.startsWith("```")) {
                current.append(' ').append(line);
            }
        }
        var found = requireNonNullElse(fields, Map.<String, StringBuilder>of());
        Function<String, Optional<String>> get = name -> Optional.ofNullable(found.get(name))
                .map(text -> Text.head(text.toString().strip(), MAX_FIELD))
                .filter(text -> !text.matches("(?i)(none|n/a|-)?\\.?"));
        return new SelfReport(
                get.apply("status")
                        .map(status -> status.toLowerCase(Locale.ROOT)
                                .replaceAll("[`*]", "")
                                .replace("needs ", "needs_")
                                .split("[^a-z_]", 2)[0])
                        .orElse(MISSING),
                get.apply("summary").orElse(Text.head(message.strip(), MAX_FIELD)),
                get.apply("files_changed").orElse(null),
                get.apply("tests").orElse(null),
                get.apply("concerns").stream()
                        .flatMap(all -> Stream.of(all.split(";", -1)))
                        .map(String::strip)
                        .filter(concern -> !concern.isEmpty())
                        .toList(),
                get.apply("needs").orElse(null));
    }

    boolean isBlocked() {
        return List.of("blocked", "needs_approval", "needs_input").contains(status);
    }
}
