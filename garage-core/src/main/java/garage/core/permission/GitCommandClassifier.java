package garage.core.permission;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Recognizes the git commands that destroy work, with their options in any order, bundled or abbreviated. */
final class GitCommandClassifier {
    private static final String DISCARDS_WORK = "discards uncommitted work";
    private static final Set<String> GLOBAL_OPTIONS_WITH_VALUE =
            Set.of("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source");
    private static final Pattern PATHSPEC_SYNTAX = Pattern.compile("[*?\\[:$\\\\ ]|^[./~]|(?<!@)\\{");

    /** An alias cannot have the name of one of these, and no option makes them discard uncommitted work. */
    private static final Set<String> OTHER_SUBCOMMANDS = Set.of("""
            add annotate archive backfill bisect blame bugreport bundle check-attr check-ignore check-mailmap
            check-ref-format cherry clone column commit commit-graph commit-tree config count-objects credential
            describe diagnose diff diff-files diff-index diff-tree difftool fast-export fast-import fetch for-each-ref
            for-each-repo format-patch fsck grep hash-object help hook index-pack init interpret-trailers lfs log
            ls-files ls-remote ls-tree mailinfo maintenance merge-base merge-file merge-tree mergetool mktag mktree
            multi-pack-index name-rev notes pack-objects pack-refs patch-id pull range-diff refs remote repack replace
            replay request-pull rerere rev-list rev-parse shortlog show-branch show-ref sparse-checkout stage status
            stripspace subtree symbolic-ref tag unpack-objects update-index update-server-info var verify-commit
            verify-pack verify-tag version whatchanged write-tree""".split("\\s", -1));

    private final List<String> directories = new ArrayList<>();
    private final List<String> options = new ArrayList<>();
    private final List<String> operands = new ArrayList<>();
    private final List<String> redirectionTargets = new ArrayList<>();
    private String subcommand = "";
    private boolean definesAlias;
    private boolean hasPathsAfterSeparator;

    /** @param words those after {@code git}, as {@link ShellLine} splits them */
    GitCommandClassifier(List<String> words) {
        var arguments = removeRedirections(words);
        int index = 0;
        while (index < arguments.size() && arguments.get(index).startsWith("-")) {
            String option = arguments.get(index++);
            String value = GLOBAL_OPTIONS_WITH_VALUE.contains(option) && index < arguments.size()
                    ? arguments.get(index++)
                    : "";
            if (option.equals("-C") || option.startsWith("--work-tree")) {
                directories.add(option.contains("=") ? option.substring(option.indexOf('=') + 1) : value);
            }
            definesAlias |= value.regionMatches(true, 0, "alias.", 0, 6);
        }
        if (index < arguments.size()) {
            subcommand = arguments.get(index++);
        }
        boolean isAfterSeparator = false;
        for (String argument : arguments.subList(index, arguments.size())) {
            if (isAfterSeparator) {
                hasPathsAfterSeparator = true;
                operands.add(argument);
            } else if (argument.equals("--")) {
                isAfterSeparator = true;
            } else {
                (argument.startsWith("-") && argument.length() > 1 ? options : operands).add(argument);
            }
        }
    }

    /** Returns the arguments of {@code -C} and {@code --work-tree}, in order. */
    List<String> getDirectories() {
        return directories;
    }

    /**
     * Returns what the command destroys, as a predicate for "This command".
     *
     * @param mayBePath whether an operand that could be a branch may name a file or directory instead
     * @param isProgram whether {@code git} is the command's program, and not merely one of its arguments
     */
    Optional<String> findDanger(Predicate<String> mayBePath, boolean isProgram) {
        return switch (subcommand) {
            case "checkout" -> describeIf(isForced() || checksOutPaths(mayBePath), DISCARDS_WORK);
            case "restore" -> describeIf(!hasOption("S", "--staged") || hasOption("W", "--worktree"), DISCARDS_WORK);
            case "switch" ->
                describeIf(hasOption("f", "--discard-changes") || options.contains("--force"), DISCARDS_WORK);
            case "reset" -> describeIf(hasOption("", "--hard", "--merge"), DISCARDS_WORK);
            case "clean" -> describeIf(!isDryRun(), DISCARDS_WORK);
            case "rm" -> describeIf(isForced() && !hasOption("", "--cached") && !isDryRun(), DISCARDS_WORK);
            case "mv", "checkout-index", "filter-branch" -> describeIf(isForced(), DISCARDS_WORK);
            case "read-tree" -> describeIf(hasOption("", "--reset"), DISCARDS_WORK);
            case "apply" -> describeIf(hasOption("R", "--reverse") && !options.contains("--check"), DISCARDS_WORK);
            case "merge", "rebase", "cherry-pick", "revert", "am" ->
                describeIf(hasOption("", "--abort", "--skip"), DISCARDS_WORK);
            case "stash" -> describeIf(hasAction("drop", "clear"), DISCARDS_WORK);
            case "worktree" -> describeIf(hasAction("remove") && isForced(), DISCARDS_WORK);
            case "submodule" -> describeIf(hasAction("update", "deinit") && isForced(), DISCARDS_WORK);
            case "show", "cat-file" -> describeIf(overwritesShownFile(), DISCARDS_WORK);
            case "update-ref" -> describeIf(operands.contains("refs/stash"), DISCARDS_WORK);
            case "reflog" -> describeIf(hasAction("expire", "delete", "drop"), "deletes stashes or lost commits");
            case "prune" -> describeIf(!isDryRun(), "deletes stashes or lost commits");
            case "gc" -> describeIf(hasOption("", "--prune"), "deletes stashes or lost commits");
            case "push" -> describeIf(overwritesRemote(), "overwrites a remote's history");
            case "branch" ->
                describeIf(
                        hasOption("D") || (hasOption("d", "--delete") && isForced()),
                        "deletes a branch that may not be merged");
            default ->
                describeIf(
                        (isProgram || definesAlias) && !subcommand.isEmpty() && !OTHER_SUBCOMMANDS.contains(subcommand),
                        "may be a git alias that discards uncommitted work");
        };
    }

    private boolean checksOutPaths(Predicate<String> mayBePath) {
        if (hasPathsAfterSeparator || hasOption("p23", "--patch", "--ours", "--theirs", "--pathspec-from-file")) {
            return true;
        }
        if (hasOption("bB", "--orphan", "--detach")) {
            return false;
        }
        return operands.size() != 1
                || PATHSPEC_SYNTAX.matcher(operands.getFirst()).find()
                || mayBePath.test(operands.getFirst());
    }

    private boolean overwritesRemote() {
        return hasOption("fd", "--force", "--force-with-lease", "--delete", "--mirror", "--prune")
                || operands.stream().anyMatch(refspec -> refspec.startsWith("+") || refspec.startsWith(":"));
    }

    /** As in {@code git show HEAD:notes.txt > notes.txt}. */
    private boolean overwritesShownFile() {
        return operands.stream()
                .filter(operand -> operand.contains(":"))
                .map(operand -> operand.substring(operand.indexOf(':') + 1).replaceFirst("^\\./", ""))
                .anyMatch(path -> redirectionTargets.contains(path) || redirectionTargets.contains("./" + path));
    }

    private boolean isForced() {
        return hasOption("f", "--force");
    }

    private boolean isDryRun() {
        return hasOption("n", "--dry-run") && !hasOption("", "--no-dry-run");
    }

    private boolean hasAction(String... actions) {
        return !operands.isEmpty() && List.of(actions).contains(operands.getFirst());
    }

    /** Git accepts any unambiguous prefix of a long option, and rejects an ambiguous one. */
    private boolean hasOption(String letters, String... longNames) {
        for (String option : options) {
            String name = option.split("=", 2)[0];
            boolean matches = name.startsWith("--")
                    ? List.of(longNames).stream().anyMatch(longName -> longName.startsWith(name))
                    : getBundledLetters(name).chars().anyMatch(letter -> letters.indexOf(letter) >= 0);
            if (matches) {
                return true;
            }
        }
        return false;
    }

    /** Returns the letters of a bundle such as {@code -qbfix}, up to the first that takes the rest as its value. */
    private String getBundledLetters(String option) {
        String lettersWithValue = switch (subcommand) {
            case "checkout" -> "bB";
            case "switch" -> "cC";
            case "clean" -> "e";
            case "restore" -> "s";
            case "push" -> "o";
            default -> "";
        };
        for (int index = 1; index < option.length(); index++) {
            if (lettersWithValue.indexOf(option.charAt(index)) >= 0) {
                return option.substring(1, index + 1);
            }
        }
        return option.substring(1);
    }

    private List<String> removeRedirections(List<String> words) {
        var arguments = new ArrayList<String>();
        boolean isTarget = false;
        for (String word : words) {
            if (word.startsWith("\0")) {
                if (!isTarget && !arguments.isEmpty() && arguments.getLast().matches("\\d")) {
                    arguments.removeLast(); // The descriptor in 2>&1.
                }
                isTarget = true;
            } else {
                (isTarget ? redirectionTargets : arguments).add(word);
                isTarget = false;
            }
        }
        return arguments;
    }

    private static Optional<String> describeIf(boolean isDestructive, String danger) {
        return isDestructive ? Optional.of(danger) : Optional.empty();
    }
}
