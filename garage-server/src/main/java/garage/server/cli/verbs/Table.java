package garage.server.cli.verbs;

import static java.util.stream.Collectors.joining;

import garage.core.Text;
import garage.server.client.Terminal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Prints items a batch at a time, and keeps none. A column is as wide as its widest cell so far. */
final class Table {
    private static final int MAX_PROSE = 60;
    private static final Pattern BLANKS = Pattern.compile("[\\s\\p{Z}]+");

    private final List<Column> columns;
    private final Terminal terminal;
    private final int[] widths;
    private boolean begun;

    Table(List<Column> columns, Terminal terminal) {
        this.columns = columns;
        this.terminal = terminal;
        widths = new int[columns.size()];
    }

    void print(List<JsonNode> items) {
        if (items.isEmpty()) {
            return;
        }
        var rows = new ArrayList<List<String>>();
        if (!begun) {
            rows.add(columns.stream()
                    .map(column -> column.title().toUpperCase(Locale.ROOT))
                    .toList());
            begun = true;
        }
        items.forEach(item ->
                rows.add(columns.stream().map(column -> cell(column, item)).toList()));
        for (var row : rows) {
            Arrays.setAll(widths, at -> Math.max(widths[at], width(row.get(at))));
        }
        terminal.result(rows.stream().map(this::line).collect(joining("\n")));
    }

    /** A line for each fact that the item has. Further lines are indented, so that a value cannot pass for a fact. */
    static String card(List<Column> facts, JsonNode item) {
        int indent = Math.max(
                9,
                facts.stream().mapToInt(fact -> fact.title().length() + 2).max().orElse(0));
        return facts.stream()
                .filter(fact -> !fact.of(item).equals(Column.NONE))
                .map(fact ->
                        fact.title() + ":" + " ".repeat(indent - fact.title().length() - 1)
                                + fact.of(item).replace("\n", "\n" + " ".repeat(indent)))
                .collect(joining("\n"));
    }

    private String line(List<String> row) {
        var line = new StringBuilder();
        for (int at = 0; at < widths.length; at++) {
            String padding = " ".repeat(widths[at] - width(row.get(at)));
            line.append(columns.get(at).isNumber() ? padding + row.get(at) : row.get(at) + padding)
                    .append("  ");
        }
        return line.toString().stripTrailing();
    }

    private static String cell(Column column, JsonNode item) {
        String text = column.of(item);
        if (!isPlain(text)) {
            text = Terminal.harmless(BLANKS.matcher(text).replaceAll(" "));
        }
        return column.format() == Column.Format.PROSE ? Text.head(text, MAX_PROSE) : text;
    }

    /** Most cells are, and need no pattern run over them. */
    private static boolean isPlain(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) < ' ' || text.charAt(at) > '~' || text.charAt(at) == '#') {
                return false;
            }
        }
        return true;
    }

    private static int width(String text) {
        return isPlain(text)
                ? text.length()
                : text.codePoints().map(Table::width).sum();
    }

    /** As most terminals draw it: East Asian scripts and emoji take two cells, and marks none. */
    private static int width(int character) {
        int type = Character.getType(character);
        if (type == Character.NON_SPACING_MARK || type == Character.FORMAT) {
            return 0;
        }
        boolean wide = Character.isIdeographic(character)
                || Character.isEmojiPresentation(character)
                || (character >= 0x3000 && character <= 0x30FF)
                || (character >= 0xAC00 && character <= 0xD7A3)
                || (character >= 0xFF01 && character <= 0xFF60);
        return wide ? 2 : 1;
    }
}
