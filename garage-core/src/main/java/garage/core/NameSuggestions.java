package garage.core;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Suggests a known name for an unknown field, argument or setting. */
public final class NameSuggestions {
    /** Longer names are truncated, which bounds both the comparison and the message. */
    private static final int MAX_NAME_LENGTH = 64;

    private NameSuggestions() {}

    /**
     * Returns the known name with the least edit distance from {@code name}, ignoring letter case and separators. A
     * name that contains the other counts as one edit. Empty if more than about a third of the name differs.
     */
    public static Optional<String> findNearest(String name, Collection<String> knownNames) {
        String normalized = normalize(name);
        return knownNames.stream()
                .filter(known -> computeScore(normalized, normalize(known)) <= Math.max(1, normalized.length() / 3))
                .min(Comparator.<String>comparingInt(known -> computeScore(normalized, normalize(known)))
                        .thenComparingInt(known -> computeDistance(normalized, normalize(known)))
                        .thenComparing(Comparator.naturalOrder()));
    }

    /** Returns the predicate of an error message whose subject is {@code name}: "is not known; did you mean ...". */
    public static String describeUnknown(String name, Collection<String> knownNames) {
        if (knownNames.isEmpty()) {
            return "is not known; no names are accepted here";
        }
        String list = knownNames.stream().sorted().collect(Collectors.joining(", "));
        return findNearest(name, knownNames)
                .map(nearest -> "is not known; did you mean `" + nearest + "`? The names here are " + list)
                .orElse("is not known; the names here are " + list);
    }

    private static String normalize(String name) {
        return Text.head(name, MAX_NAME_LENGTH).toLowerCase(Locale.ROOT).replaceAll("[_\\- ]", "");
    }

    private static int computeScore(String first, String second) {
        int distance = computeDistance(first, second);
        boolean contained =
                Math.min(first.length(), second.length()) >= 3 && (first.contains(second) || second.contains(first));
        return contained ? Math.min(distance, 1) : distance;
    }

    /** The optimal string alignment distance: insertions, deletions, substitutions and adjacent transpositions. */
    private static int computeDistance(String first, String second) {
        var distances = new int[first.length() + 1][second.length() + 1];
        for (int row = 0; row <= first.length(); row++) {
            for (int column = 0; column <= second.length(); column++) {
                if (row == 0 || column == 0) {
                    distances[row][column] = row + column;
                    continue;
                }
                int substitutionCost = first.charAt(row - 1) == second.charAt(column - 1) ? 0 : 1;
                int distance = Math.min(
                        distances[row - 1][column - 1] + substitutionCost,
                        Math.min(distances[row - 1][column], distances[row][column - 1]) + 1);
                boolean transposed = row > 1
                        && column > 1
                        && first.charAt(row - 1) == second.charAt(column - 2)
                        && first.charAt(row - 2) == second.charAt(column - 1);
                distances[row][column] = transposed ? Math.min(distance, distances[row - 2][column - 2] + 1) : distance;
            }
        }
        return distances[first.length()][second.length()];
    }
}
