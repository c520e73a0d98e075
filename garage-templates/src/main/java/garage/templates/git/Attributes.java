package garage.templates.git;

import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.eclipse.jgit.attributes.AttributesNode;
import org.eclipse.jgit.attributes.AttributesRule;
import org.eclipse.jgit.lib.CoreConfig.EolStreamType;
import org.jspecify.annotations.Nullable;

/**
 * The rules of the {@code .gitattributes} files above a path, as far as they change what is checked out. They are applied
 * one by one, and not by JGit's tree walk, so that the work can be cancelled.
 */
record Attributes(List<Rule> rules, Map<String, Conversion> macros) {
    static final Attributes NONE = new Attributes(List.of(), Map.of("binary", new Conversion(null, "unset", null)));

    private static final String MACRO = "[attr]";
    /** JGit backtracks over a name once for each star. */
    private static final int MAX_STARS = 4;

    /** @param offset where the part of a path that is beneath the rule's folder starts */
    record Rule(int offset, AttributesRule pattern, Conversion conversion) {}

    /** Each is an attribute's value or state, or null where no rule has spoken. */
    record Conversion(
            @Nullable String filter,
            @Nullable String text,
            @Nullable String eol) {
        static final Conversion NONE = new Conversion(null, null, null);

        boolean isLfs() {
            return "lfs".equals(filter);
        }

        EolStreamType lineEndings() {
            if (!"crlf".equals(eol) || "unset".equals(text)) {
                return EolStreamType.DIRECT;
            }
            return "auto".equals(text) ? EolStreamType.AUTO_CRLF : EolStreamType.TEXT_CRLF;
        }

        Conversion then(Conversion later) {
            return new Conversion(
                    later.filter == null ? filter : later.filter,
                    later.text == null ? text : later.text,
                    later.eol == null ? eol : later.eol);
        }
    }

    /** Adds a folder's own file. Only the top one may define macros. */
    Attributes with(String folder, byte[] file) throws IOException {
        if (file.length == 0) {
            return this;
        }
        var node = new AttributesNode();
        node.parse(new ByteArrayInputStream(file));
        var known = folder.isEmpty() ? new HashMap<>(macros) : macros;
        for (var rule : node.getRules()) {
            if (folder.isEmpty() && rule.getPattern().startsWith(MACRO)) {
                known.put(rule.getPattern().substring(MACRO.length()), conversion(rule, known));
            }
        }
        var all = new ArrayList<>(rules);
        for (var rule : node.getRules()) {
            var conversion = conversion(rule, known);
            if (!rule.getPattern().startsWith(MACRO) && !conversion.equals(Conversion.NONE)) {
                if (Stream.of(rule.getPattern().split("/", -1))
                        .anyMatch(name -> name.chars().filter(c -> c == '*').count() > MAX_STARS)) {
                    throw Failures.of("a pattern in .gitattributes has more than " + MAX_STARS + " stars in one name");
                }
                all.add(new Rule(folder.isEmpty() ? 0 : folder.length() + 1, rule, conversion));
            }
        }
        return new Attributes(all, known);
    }

    Conversion of(String path, Budget budget) {
        var conversion = Conversion.NONE;
        for (var rule : rules) {
            budget.check();
            if (rule.pattern.isMatch(path.substring(Math.min(rule.offset, path.length())), false)) {
                conversion = conversion.then(rule.conversion);
            }
        }
        return conversion;
    }

    private static Conversion conversion(AttributesRule rule, Map<String, Conversion> macros) {
        var conversion = Conversion.NONE;
        for (var attribute : rule.getAttributes()) {
            String value = requireNonNullElse(
                    attribute.getValue(), attribute.getState().name().toLowerCase(Locale.ROOT));
            conversion = conversion.then(
                    switch (attribute.getKey()) {
                        case "filter" -> new Conversion(value, null, null);
                        case "text" -> new Conversion(null, value, null);
                        case "eol" -> new Conversion(null, null, value);
                        default ->
                            value.equals("set")
                                    ? macros.getOrDefault(attribute.getKey(), Conversion.NONE)
                                    : Conversion.NONE;
                    });
        }
        return conversion;
    }
}
