package garage.core.tool;

import garage.core.Text;
import org.jspecify.annotations.Nullable;

@About("Read a text file, with numbered lines. The numbers are not part of the file.")
record Read(
        String path,
        @About("First line to show, from 1") @Nullable Integer offset,

        @About("Lines to show; default 500, at most 2000") @Nullable
        Integer limit)
        implements Tool {
    private static final int MAX_BYTES = 1 << 20;
    private static final int MAX_LINE = 2000;
    private static final int MAX_OUTPUT = 80_000;

    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        byte[] bytes = bench.files().read(path, MAX_BYTES + 1);
        var charset = TextEncoding.detectCharset(bytes).orElse(null);
        if (charset == null) {
            return ToolOutput.error(
                    path + " is not text. Use view_image for a picture, or a command to inspect or convert it.");
        }
        String text = FileText.decode(bytes, charset);
        var lines = new Lines(FileText.hasCrEndings(text) ? text.replace('\r', '\n') : text);
        int first = Toolbox.within(offset, 1, 1, Integer.MAX_VALUE);
        String cut = bytes.length > MAX_BYTES
                ? "[Only the first 1 MiB can be read; use a command such as sed -n for the rest.]"
                : "";
        if (first > lines.size()) {
            return bytes.length == 0
                    ? ToolOutput.of("(empty file)")
                    : ToolOutput.error("The offset is past line " + lines.size() + ", the last. " + cut);
        }
        int last = Math.min(lines.size(), first - 1 + Toolbox.within(limit, 500, 1, 2000));
        var shown = new StringBuilder();
        int number = first;
        for (; number <= last && shown.length() < MAX_OUTPUT - MAX_LINE; number++) {
            shown.append(number)
                    .append('\t')
                    .append(Text.head(lines.get(number - 1), MAX_LINE))
                    .append('\n');
        }
        if (number <= lines.size()) {
            shown.append("[")
                    .append(lines.size() - number + 1)
                    .append(" more lines; go on with offset ")
                    .append(number)
                    .append(".]\n");
        }
        if (shown.indexOf("\ufffd") >= 0 && cut.isEmpty() && !TextEncoding.isValid(bytes, charset)) {
            shown.append("[The file is not valid ")
                    .append(charset.name())
                    .append(": \ufffd stands for bytes that cannot be decoded, and edit cannot match it.]\n");
        }
        return ToolOutput.of(shown + cut);
    }
}
