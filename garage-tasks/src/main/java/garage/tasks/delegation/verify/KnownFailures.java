package garage.tasks.delegation.verify;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The tests that the caller wants disregarded. A test is listed by its full name, or by the last segments of it. */
public final class KnownFailures {
    private static final List<String> SEGMENT_SEPARATORS = List.of(" > ", " › ", "::", "#", ".", "/");

    /** A name may itself contain commas, so an entry is a run of these. */
    private final List<String> parts;

    private final Set<String> distinctParts;

    /** @param list names separated by commas */
    public KnownFailures(String list) {
        parts = splitAtCommas(list);
        distinctParts = Set.copyOf(parts);
    }

    boolean contains(String testName) {
        if (isListed(testName)) {
            return true;
        }
        for (String separator : SEGMENT_SEPARATORS) {
            for (int index = testName.indexOf(separator); index >= 0; index = testName.indexOf(separator, index + 1)) {
                if (isListed(testName.substring(index + separator.length()))) {
                    return true;
                }
            }
        }
        return false;
    }

    private boolean isListed(String name) {
        var nameParts = splitAtCommas(name);
        return !name.isBlank()
                && distinctParts.containsAll(nameParts)
                && Collections.indexOfSubList(parts, nameParts) >= 0;
    }

    private static List<String> splitAtCommas(String text) {
        return Stream.of(text.split(",", -1)).map(String::strip).toList();
    }
}
