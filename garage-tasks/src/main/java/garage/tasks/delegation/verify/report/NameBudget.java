package garage.tasks.delegation.verify.report;

/** Bounds the memory that test names take while one log or report is parsed. Counts do not depend on it. */
final class NameBudget {
    static final int MAX_NAME_LENGTH = 500;
    static final int MAX_NAME_COUNT = 200_000;
    private static final int MAX_TOTAL_LENGTH = 16_000_000;

    private int nameCount;
    private int totalLength;
    private boolean exhausted;

    static String truncateName(String name) {
        if (name.length() <= MAX_NAME_LENGTH) {
            return name;
        }
        boolean splitsSurrogatePair = Character.isHighSurrogate(name.charAt(MAX_NAME_LENGTH - 1));
        return name.substring(0, splitsSurrogatePair ? MAX_NAME_LENGTH - 1 : MAX_NAME_LENGTH);
    }

    /** Whether any name was refused. */
    boolean isExhausted() {
        return exhausted;
    }

    /** Returns false if {@code name} does not fit, and must not be stored. */
    boolean tryReserve(String name) {
        if (nameCount >= MAX_NAME_COUNT || totalLength + name.length() > MAX_TOTAL_LENGTH) {
            exhausted = true;
            return false;
        }
        nameCount++;
        totalLength += name.length();
        return true;
    }
}
