package garage.core.tool;

import garage.core.GarageException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The changes to one file. Text is in the form of {@link FileText}.
 *
 * @param from null if the file is new
 * @param to null if the file is deleted
 */
record FilePatch(
        @Nullable String from,
        @Nullable String to,
        @Nullable Integer mode,
        List<Hunk> hunks) {
    /** @param line where the patch says it starts, from 1 */
    record Hunk(int line, List<Line> lines) {
        static final int UNNUMBERED = -1;
    }

    /** {@code sign} is a space, a plus or a minus. */
    record Line(char sign, String text, boolean terminated) {}

    String getAddedText() {
        return hunks.stream()
                .flatMap(hunk -> hunk.lines().stream())
                .filter(line -> line.sign() == '+')
                .map(Line::text)
                .collect(Collectors.joining("\n"));
    }

    /** Lines that stay keep their bytes; new ones get the ending of those around them. */
    String applyTo(String whole, Deadline deadline) {
        String bom = whole.startsWith(FileText.BOM) ? FileText.BOM : "";
        String raw = whole.substring(bom.length());
        var texts = new Lines(raw);
        var result = new StringBuilder(raw.length() + 4096);
        int next = 0;
        int drift = 0;
        for (var hunk : hunks) {
            var expected = hunk.lines().stream()
                    .filter(line -> line.sign() != '+')
                    .map(line -> withoutBom(line.text()))
                    .toList();
            int stated = expected.isEmpty() ? hunk.line() : hunk.line() - 1;
            int found = find(texts, expected, next, stated + drift, hunk, deadline);
            drift = hunk.line() == Hunk.UNNUMBERED ? 0 : found - stated;
            String ending = FileText.lineEndingAt(raw, texts.start(Math.max(0, found - (expected.isEmpty() ? 1 : 0))));
            result.append(raw, texts.start(next), texts.start(found));
            next = found;
            for (var line : hunk.lines()) {
                if (line.sign() == '+') {

                    boolean unterminated = !result.isEmpty() && result.charAt(result.length() - 1) != '\n';
                    result.append(unterminated ? ending : "")
                            .append(bom.isEmpty() ? line.text() : withoutBom(line.text()))
                            .append(line.terminated() ? ending : "");
                } else {
                    ending = FileText.lineEndingAt(raw, texts.start(next));
                    result.append(raw, texts.start(next), texts.start(line.sign() == ' ' ? next + 1 : next));
                    next++;
                }
            }
        }
        return result.append(raw, texts.start(next), raw.length())
                .insert(0, bom)
                .toString();
    }

    /** Models miscount lines, so the text decides, and the stated line only chooses among equal places. */
    private int find(
            List<String> texts, List<String> expected, int earliest, int stated, Hunk hunk, Deadline deadline) {
        int latest = texts.size() - expected.size();
        int nearest = -1;
        for (int at = earliest;
                at <= latest
                        && (nearest < 0 || hunk.line() == Hunk.UNNUMBERED || at - stated < Math.abs(nearest - stated));
                at++) {
            deadline.check();
            if (texts.subList(at, at + expected.size()).equals(expected)) {
                if (nearest >= 0 && hunk.line() == Hunk.UNNUMBERED) {
                    throw refusal(hunk, "fits in more than one place; give line numbers or more context");
                }
                nearest = at;
            }
        }
        if (nearest < 0) {
            throw refusal(hunk, "does not match the file; read it again and copy its lines exactly");
        }
        return nearest;
    }

    private GarageException refusal(Hunk hunk, String problem) {
        return GarageException.invalid(
                "Nothing was changed: hunk " + (hunks.indexOf(hunk) + 1) + " of " + from + " " + problem);
    }

    private static String withoutBom(String text) {
        return text.startsWith(FileText.BOM) ? text.substring(FileText.BOM.length()) : text;
    }
}
