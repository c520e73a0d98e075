package garage.tasks;

import garage.core.GarageException;
import org.jspecify.annotations.Nullable;

/** Reads the numbers and flags of a built-in task type, which arrive as text like any task's params. */
public final class TextParams {
    private TextParams() {}

    public static int count(String name, @Nullable String text, int byDefault, int least, int most) {
        if (text != null
                && !(text.matches("\\d{1,3}") && Integer.parseInt(text) >= least && Integer.parseInt(text) <= most)) {
            throw GarageException.invalid("`" + name + "` must be a whole number from " + least + " to " + most);
        }
        return text == null ? byDefault : Integer.parseInt(text);
    }

    public static long millis(String name, @Nullable String minutes, int byDefault) {
        if (minutes != null
                && !(minutes.matches("\\d{1,3}(\\.\\d+)?")
                        && Double.parseDouble(minutes) > 0
                        && Double.parseDouble(minutes) <= 120)) {
            throw GarageException.invalid("`" + name + "` must be above 0 and at most 120");
        }
        return (long) (60_000 * (minutes == null ? byDefault : Double.parseDouble(minutes)));
    }

    public static boolean flag(String name, @Nullable String text) {
        if (text != null && !text.matches("(?i)true|false")) {
            throw GarageException.invalid("`" + name + "` must be true or false");
        }
        return Boolean.parseBoolean(text);
    }
}
