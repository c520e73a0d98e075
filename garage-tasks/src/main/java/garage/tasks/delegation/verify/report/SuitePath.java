package garage.tasks.delegation.verify.report;

import java.util.NavigableMap;
import java.util.TreeMap;

/** The suites that enclose the current line of an indented test listing. */
final class SuitePath {
    static final String SEPARATOR = " > ";
    private static final int MAX_DEPTH = 32;

    private final NavigableMap<Integer, String> namesByIndent = new TreeMap<>();

    void openSuite(int indent, String name) {
        closeSuites(indent);
        if (namesByIndent.size() < MAX_DEPTH) {
            namesByIndent.put(indent, NameBudget.truncateName(name));
        }
    }

    /** Closes the suites that are indented by {@code indent} or more. */
    void closeSuites(int indent) {
        namesByIndent.tailMap(indent, true).clear();
    }

    boolean hasSuiteAt(int indent) {
        return namesByIndent.containsKey(indent);
    }

    boolean isOpen(int indent, String name) {
        return NameBudget.truncateName(name).equals(namesByIndent.get(indent));
    }

    /** Prefixes {@code name} with the suites that are indented by less than {@code indent}. */
    String qualifyName(int indent, String name) {
        var qualified = new StringBuilder();
        for (String suite : namesByIndent.headMap(indent, false).values()) {
            if (qualified.length() < NameBudget.MAX_NAME_LENGTH) {
                qualified.append(suite).append(SEPARATOR);
            }
        }
        return qualified.append(name).toString();
    }
}
