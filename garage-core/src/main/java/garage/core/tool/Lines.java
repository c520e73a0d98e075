package garage.core.tool;

import java.util.AbstractList;
import java.util.RandomAccess;

/** A text's lines as git and grep count them, without their endings. Each is cut out only when it is asked for. */
final class Lines extends AbstractList<String> implements RandomAccess {
    private final String text;
    private final int[] starts;

    Lines(String text) {
        this.text = text;
        int count = 0;
        for (int at = 0; at < text.length(); at = after(at)) {
            count++;
        }
        starts = new int[count + 1];
        for (int line = 0; line < count; line++) {
            starts[line + 1] = after(starts[line]);
        }
    }

    /** Where a line begins in the text. The one past the last begins at its end. */
    int start(int line) {
        return starts[line];
    }

    @Override
    public String get(int line) {
        int start = starts[line];
        int end = starts[line + 1];
        end -= text.charAt(end - 1) == '\n' ? 1 : 0;
        end -= end > start && text.charAt(end - 1) == '\r' ? 1 : 0;
        return text.substring(start, end);
    }

    @Override
    public int size() {
        return starts.length - 1;
    }

    private int after(int start) {
        int end = text.indexOf('\n', start);
        return end < 0 ? text.length() : end + 1;
    }
}
