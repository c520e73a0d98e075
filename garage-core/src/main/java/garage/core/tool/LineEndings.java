package garage.core.tool;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;

/** Gives replacement text the line endings of the text that it replaces. */
final class LineEndings {
    private LineEndings() {}

    /** Returns whether {@code text} has both CRLF and bare LF line endings. */
    static boolean isMixed(String text) {
        if (!text.contains("\r\n")) {
            return false;
        }
        for (int index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) {
            if (index == 0 || text.charAt(index - 1) != '\r') {
                return true;
            }
        }
        return false;
    }

    /**
     * Returns {@code replacement} with the line endings of {@code original}, which has at least one. Where they are
     * mixed, a line that occurs in both keeps its own, and a new line gets that of the line before it.
     */
    static String copy(String original, String replacement) {
        String normalized = replacement.replace("\r\n", "\n");
        String ending = FileText.lineEndingAt(original, 0);
        if (!isMixed(original)) {
            return normalized.replace("\n", ending);
        }
        var newLines = new Lines(normalized);
        var endingsByLine = new HashMap<String, Deque<String>>();
        newLines.forEach(line -> endingsByLine.computeIfAbsent(line, _ -> new ArrayDeque<>(1)));
        var oldLines = new Lines(original);
        for (int index = 0; index < oldLines.size(); index++) {
            var endings = endingsByLine.get(oldLines.get(index));
            if (endings != null && endings.size() < newLines.size()) {
                endings.add(FileText.lineEndingAt(original, oldLines.start(index)));
            }
        }
        var result = new StringBuilder(normalized.length() + newLines.size());
        for (int index = 0; index < newLines.size(); index++) {
            var endings = endingsByLine.get(newLines.get(index));
            ending = endings == null || endings.isEmpty() ? ending : endings.remove();
            int end = newLines.start(index + 1);
            boolean isTerminated = normalized.charAt(end - 1) == '\n';
            result.append(normalized, newLines.start(index), isTerminated ? end - 1 : end)
                    .append(isTerminated ? ending : "");
        }
        return result.toString();
    }
}
