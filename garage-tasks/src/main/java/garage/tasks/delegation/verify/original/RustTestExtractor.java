package garage.tasks.delegation.verify.original;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tests in a Rust source file, which cannot be restored apart from the code around them: test functions,
 * the functions of {@code #[cfg(test)]} modules, and documentation examples.
 */
final class RustTestExtractor {
    /** @param code its tokens and attributes, without comments or formatting */
    record InlineTest(String name, String code) {}

    private final String source;
    private final List<String> tokens = new ArrayList<>();
    private final List<InlineTest> tests = new ArrayList<>();
    private @Nullable StringBuilder example;
    private boolean isExampleExecuted;
    private int offset;

    private RustTestExtractor(String source) {
        this.source = source;
    }

    static List<InlineTest> extractTests(String source) {
        var extractor = new RustTestExtractor(source);
        while (extractor.offset < source.length()) {
            extractor.readToken();
        }
        extractor.collectFunctions();
        return extractor.tests;
    }

    private void readToken() {
        int start = offset;
        char first = source.charAt(offset);
        if (Character.isWhitespace(first)) {
            offset++;
        } else if (source.startsWith("//", offset)) {
            skipPast("\n");
            if (source.startsWith("///", start) || source.startsWith("//!", start)) {
                readDocumentationLine(source.substring(start + 3, offset).strip());
            }
        } else if (source.startsWith("/*", offset)) {
            skipBlockComment();
        } else {
            skipToken(first);
            if ("})]".indexOf(first) >= 0
                    && !tokens.isEmpty()
                    && tokens.getLast().equals(",")) {
                tokens.removeLast(); // rustfmt adds and removes trailing commas.
            }
            tokens.add(source.substring(start, offset));
        }
    }

    private void skipToken(char first) {
        int start = offset++;
        if (first == '"') {
            while (offset < source.length() && source.charAt(offset) != '"') {
                offset += source.charAt(offset) == '\\' ? 2 : 1;
            }
            offset = Math.min(offset + 1, source.length());
        } else if (first == '\'') { // A character literal, or the start of a lifetime.
            if (source.startsWith("\\", offset)) {
                offset = Math.min(offset + 2, source.length());
                skipPast("'");
            } else if (source.startsWith("'", offset + 1)) {
                offset += 2;
            }
        } else if (Character.isJavaIdentifierPart(first)) {
            while (offset < source.length() && Character.isJavaIdentifierPart(source.charAt(offset))) {
                offset++;
            }
            if (Set.of("r", "br", "cr").contains(source.substring(start, offset))) {
                skipRawString();
            }
        }
    }

    private void skipRawString() {
        int quote = offset;
        while (source.startsWith("#", quote)) {
            quote++;
        }
        if (source.startsWith("\"", quote)) {
            String terminator = "\"" + "#".repeat(Math.min(quote - offset, 255));
            offset = quote + 1;
            skipPast(terminator);
        }
    }

    private void skipBlockComment() {
        int depth = 0;
        do {
            int change = source.startsWith("/*", offset) ? 1 : source.startsWith("*/", offset) ? -1 : 0;
            depth += change;
            offset += change == 0 ? 1 : 2;
        } while (depth > 0 && offset < source.length());
    }

    private void skipPast(String terminator) {
        int index = source.indexOf(terminator, offset);
        offset = index < 0 ? source.length() : index + terminator.length();
    }

    private void readDocumentationLine(String line) {
        var current = example;
        if (!line.startsWith("```")) {
            if (current != null && !line.startsWith("//")) {
                current.append(line.replace(" ", ""));
            }
        } else if (current == null) {
            isExampleExecuted =
                    Set.of("", "rust", "should_panic", "rust,should_panic").contains(line.substring(3));
            example = new StringBuilder();
        } else {
            if (isExampleExecuted) {
                tests.add(new InlineTest("documentation example", current.toString()));
            }
            example = null;
        }
    }

    private void collectFunctions() {
        var attributes = new StringBuilder();
        int testModuleEnd = 0;
        int index = 0;
        while (index < tokens.size() - 1) {
            String token = tokens.get(index);
            boolean isInTestModule = index < testModuleEnd;
            int next = index + 1;
            if (token.equals("#") && tokens.get(next).equals("[")) {
                next = findBlockEnd(next, "[", "]");
                attributes.append(String.join("", tokens.subList(index, next)));
            } else if (token.equals("mod") && !isInTestModule && attributes.indexOf("#[cfg(test)]") >= 0) {
                testModuleEnd = findBlockEnd(index, "{", "}");
                attributes.setLength(0);
            } else if (token.equals("fn") && (isInTestModule || isTestAttribute(attributes.toString()))) {
                next = findBlockEnd(index, "{", "}");
                tests.add(new InlineTest(
                        tokens.get(index + 1), attributes + String.join(" ", tokens.subList(index, next))));
                attributes.setLength(0);
            } else if (Set.of("fn", "mod", "{", "}", ";").contains(token)) {
                attributes.setLength(0);
            }
            index = next;
        }
    }

    private static boolean isTestAttribute(String attributes) {
        return Stream.of("[test]", "::test]", "::test(", "[rstest", "[test_case")
                .anyMatch(attributes::contains);
    }

    /** Returns the index after the first balanced block from {@code start}, or after the semicolon of an item with none. */
    private int findBlockEnd(int start, String opener, String closer) {
        int depth = 0;
        int bracketDepth = 0;
        for (int index = start; index < tokens.size(); index++) {
            String token = tokens.get(index);
            depth += token.equals(opener) ? 1 : token.equals(closer) ? -1 : 0;
            bracketDepth += token.equals("[") ? 1 : token.equals("]") ? -1 : 0;
            if (depth <= 0 && (token.equals(closer) || (token.equals(";") && bracketDepth == 0))) {
                return index + 1;
            }
        }
        return tokens.size();
    }
}
