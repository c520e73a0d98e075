package garage.core.tool;

import garage.core.GarageException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.PatternSyntaxException;

/** The {@code .gitignore} rules in force in one folder: its own, after those of the folders above. */
public final class IgnoreRules {
    public static final IgnoreRules NONE = new IgnoreRules(List.of());

    private static final int MAX_RULES = 20_000;

    /** @param baseLength how much of a path from the workspace leads to the rule's own folder */
    private record Rule(int baseLength, LinePattern pattern, boolean foldersOnly, boolean ignores) {}

    private final List<Rule> rules;

    private IgnoreRules(List<Rule> rules) {
        this.rules = rules;
    }

    /** Adds the rules of the file in {@code base}, a path that is empty or ends in a slash. */
    public IgnoreRules with(String base, String gitignore) {
        var all = new ArrayList<>(rules);
        for (String line : new Lines(gitignore)) {
            String glob = line.replaceFirst("(?<![\\\\ ]) ++$", "");
            boolean ignores = !glob.startsWith("!");
            boolean foldersOnly = glob.endsWith("/");
            glob = glob.replaceFirst("^!", "").replaceFirst("/$", "");
            if (!glob.isEmpty() && !line.startsWith("#")) {
                if (all.size() == MAX_RULES) {
                    throw GarageException.invalid("With " + base + ".gitignore, more than " + MAX_RULES
                            + " ignore rules apply to one folder");
                }
                try {
                    var regex = Glob.compile(glob.replaceFirst("^/", ""), glob.contains("/"), false);
                    all.add(new Rule(
                            base.length(),
                            new LinePattern(regex, RequiredText.of(regex.pattern()), false),
                            foldersOnly,
                            ignores));
                } catch (PatternSyntaxException e) {
                    // Git too lets a malformed line match nothing.
                }
            }
        }
        return new IgnoreRules(all);
    }

    public int size() {
        return rules.size();
    }

    /** Refuses if the patterns take many seconds over this one path, or on an interrupt. */
    public boolean ignores(String path, boolean isFolder) {
        return ignores(path, isFolder, new Deadline());
    }

    boolean ignores(String path, boolean isFolder, Deadline deadline) {
        for (var rule : rules.reversed()) {
            if ((isFolder || !rule.foldersOnly())
                    && rule.pattern().matches(path.substring(rule.baseLength()), deadline)) {
                return rule.ignores();
            }
        }
        return false;
    }
}
