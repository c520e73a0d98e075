package garage.core.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.QuotedPath;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a unified diff as git writes one, and as models do: with line counts wrong and blank context unindented. */
final class UnifiedDiff {
    private static final Pattern HUNK = Pattern.compile("@@ -(\\d{1,9})(?:,(\\d{1,9}))? \\+\\d+(?:,(\\d{1,9}))? @@");
    private static final Pattern GIT_HEADER = Pattern.compile("diff --git (\"?a/.*) (\"?b/.*)", Pattern.DOTALL);
    private static final Pattern MODE = Pattern.compile("new (?:file )?mode (\\d{3})([0-7]{3})");

    private final List<String> lines;
    private final List<String> exact;
    private int at;

    private UnifiedDiff(String patch) {
        String raw = FileText.raw(patch);
        lines = new Lines(raw);
        // Where every line ends in CRLF, that is how the patch was saved, and says nothing of the files.
        exact = raw.replace("\r\n", "").contains("\n") ? List.of(raw.split("\n", -1)) : lines;
    }

    static List<FilePatch> parse(String patch) {
        var diff = new UnifiedDiff(patch);
        var files = new ArrayList<FilePatch>();
        while (diff.at < diff.lines.size()) {
            if (diff.line(0).startsWith("diff --git ") || diff.atFileNames()) {
                files.add(diff.file());
            } else if (diff.line(0).startsWith("@@")
                    || (!files.isEmpty() && diff.line(0).matches("(?s)[+-].*"))) {
                throw diff.refusal(
                        "is outside a hunk. Each file needs --- and +++ lines, and each line of a hunk a leading space, + or -");
            } else {
                diff.at++;
            }
        }
        if (files.isEmpty()) {
            throw GarageException.invalid(
                    "The patch names no file. Send a unified diff with --- a/path and +++ b/path lines.");
        }
        return files;
    }

    private FilePatch file() {
        String from = null;
        String to = null;
        Integer mode = null;
        var header = GIT_HEADER.matcher(line(0));
        if (header.matches()) {
            from = path(header.group(1));
            to = path(header.group(2));
        }
        if (!atFileNames()) {
            for (at++;
                    line(0).matches("(?s)(old|new|deleted|index|rename|copy|(dis)?similarity|Binary|GIT) .*");
                    at++) {
                var newMode = MODE.matcher(line(0));
                if (line(0).matches("(?s)(copy|Binary|GIT) .*")
                        || (newMode.matches() && !newMode.group(1).equals("100"))) {
                    throw refusal("is about a copy, a link or a binary file; use a command for that");
                }
                mode = newMode.matches() ? Integer.valueOf(newMode.group(2), 8) : mode;
                from = line(0).startsWith("new file") ? null : from;
                to = line(0).startsWith("deleted file") ? null : to;
            }
        }
        if (atFileNames()) {
            from = path(line(0).substring(4));
            to = path(line(1).substring(4));
            from = (to + ".orig").equals(from) ? to : from;
            at += 2;
        }
        if (from == null && to == null) {
            throw refusal("follows a header that names no file");
        }
        var hunks = new ArrayList<FilePatch.Hunk>();
        while (line(0).startsWith("@@")) {
            hunks.add(hunk(from == null));
        }
        return new FilePatch(from, to, mode, hunks);
    }

    /** A new file has no line endings to go by, so its lines keep the patch's own. */
    private FilePatch.Hunk hunk(boolean ofNewFile) {
        var header = HUNK.matcher(line(0));
        boolean numbered = header.lookingAt();
        int oldLeft = numbered ? count(header.group(2)) : 0;
        int newLeft = numbered ? count(header.group(3)) : 0;
        at++;
        var body = new ArrayList<FilePatch.Line>();
        int trailingBlanks = 0;
        for (; at < lines.size(); at++) {
            char sign = line(0).isEmpty() ? ' ' : line(0).charAt(0);
            // Removing "-- x" and adding "++ y" looks like the next file, unless the counts say that it ends this hunk.
            boolean nextFile = atFileNames()
                    && line(2).startsWith("@@")
                    && (oldLeft != 1 || newLeft != 1 || line(1).startsWith("+++ b/"));
            if (nextFile || " +-\\".indexOf(sign) < 0) {
                break;
            }
            if (sign != '\\') {
                body.add(new FilePatch.Line(
                        sign,
                        line(0).isEmpty()
                                ? ""
                                : (ofNewFile ? exact : lines).get(at).substring(1),
                        true));
                oldLeft -= sign == '+' ? 0 : 1;
                newLeft -= sign == '-' ? 0 : 1;
            } else if (!body.isEmpty()) {
                var last = body.removeLast();
                body.add(new FilePatch.Line(last.sign(), last.text(), false));
            }
            trailingBlanks =
                    line(0).isEmpty() && (oldLeft < 0 || newLeft < 0 || oldLeft != newLeft) ? trailingBlanks + 1 : 0;
        }
        return new FilePatch.Hunk(
                numbered ? Integer.parseInt(header.group(1)) : FilePatch.Hunk.UNNUMBERED,
                body.subList(0, body.size() - trailingBlanks));
    }

    private boolean atFileNames() {
        return line(0).startsWith("--- ") && line(1).startsWith("+++ ");
    }

    private String line(int ahead) {
        return at + ahead < lines.size() ? lines.get(at + ahead) : "";
    }

    private GarageException refusal(String problem) {
        return GarageException.invalid("Nothing was changed: line " + (at + 1) + " of the patch " + problem);
    }

    private static int count(@Nullable String stated) {
        return stated == null ? 1 : Integer.parseInt(stated);
    }

    private static @Nullable String path(String field) {
        String name = QuotedPath.unquote(field.replaceFirst("(?s)\t.*", "").strip());
        return name.equals("/dev/null") ? null : new String(FileText.bytes(name.replaceFirst("^[ab]/", "")), UTF_8);
    }
}
