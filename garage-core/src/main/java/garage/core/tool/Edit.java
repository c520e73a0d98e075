package garage.core.tool;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import garage.core.files.Folder;
import garage.core.permission.Clearance;
import garage.core.resource.CpuLimiter;
import org.jspecify.annotations.Nullable;

@About("Replace exact text in a file. old_string must occur once, whitespace included, unless replace_all is set."
        + " The file's line endings and encoding are kept.")
record Edit(
        String path,
        @JsonProperty("old_string") String oldString,
        @JsonProperty("new_string") String newString,
        @JsonProperty("replace_all") @Nullable Boolean replaceAll)
        implements Tool {
    private static final int MAX_RESULT_BYTES = 64 << 20;

    record Edited(String raw, int count) {}

    @Override
    public Clearance clearance(Folder workspace) {
        return Clearance.gated("edit", workspace.relative(path), null);
    }

    @Override
    public ToolOutput run(Workbench bench) {
        int count = CpuLimiter.compute(() -> edit(bench.files()));
        return ToolOutput.of("Made " + count + (count == 1 ? " replacement in " : " replacements in ") + path);
    }

    private int edit(Folder files) {
        try (var rewrite = new Rewrite(files)) {
            var file = rewrite.load(path);
            file.checkEncodable(path, newString);
            String raw = file.raw();
            if (Boolean.TRUE.equals(replaceAll)) {
                rewrite.makeRoom((long) raw.length() * newString.length() / Math.max(1, oldString.length()));
            }
            var edited = applyTo(raw);
            files.write(path, file.withRaw(edited.raw()).toBytes(), null);
            return edited.count();
        }
    }

    /** Matches with every CRLF read as LF, and splices into the bytes as they are. */
    Edited applyTo(String raw) {
        String sought = FileText.raw(oldString).replace("\r\n", "\n");
        String replacement = FileText.raw(newString).replace("\r\n", "\n");
        if (sought.isEmpty() || sought.equals(replacement)) {
            throw GarageException.invalid("old_string must not be empty, and must differ from new_string");
        }
        String plain = raw.replace("\r\n", "\n");
        int match = plain.indexOf(sought);
        if (match < 0) {
            throw GarageException.invalid(
                    "old_string is not in " + path + ". Read the file again and copy the text exactly.");
        }
        if (!Boolean.TRUE.equals(replaceAll) && plain.indexOf(sought, match + 1) >= 0) {
            throw GarageException.invalid(
                    "old_string occurs more than once in " + path + ". Add surrounding lines, or set replace_all.");
        }
        var result = new StringBuilder(raw.length() + 2 * replacement.length());
        int count = 0;
        int plainAt = 0;
        int rawAt = 0;
        int lineEnd = -1;
        String inserted = replacement;
        for (; match >= 0; match = plain.indexOf(sought, plainAt), count++) {
            int start = advance(raw, rawAt, match - plainAt);
            if (start > lineEnd) { // Once for each line, which may be the whole of a minified file.
                lineEnd = raw.indexOf('\n', start);
                lineEnd = lineEnd < 0 ? raw.length() : lineEnd;
                inserted = replacement.replace("\n", FileText.lineEndingAt(raw, start));
            }
            result.append(raw, rawAt, start);
            rawAt = advance(raw, start, sought.length());
            String replaced = raw.substring(start, rawAt);
            result.append(LineEndings.isMixed(replaced) ? LineEndings.copy(replaced, replacement) : inserted);
            plainAt = match + sought.length();
            if (result.length() > MAX_RESULT_BYTES) {
                throw GarageException.invalid("The edit would make " + path + " larger than 64 MiB");
            }
        }
        return new Edited(result.append(raw, rawAt, raw.length()).toString(), count);
    }

    /** The position {@code count} characters on, a CRLF counting as one. */
    private static int advance(String raw, int from, int count) {
        int at = from;
        for (int i = 0; i < count; i++) {
            at += raw.charAt(at) == '\r' && raw.startsWith("\n", at + 1) ? 2 : 1;
        }
        return at;
    }
}
