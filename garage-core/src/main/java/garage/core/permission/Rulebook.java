package garage.core.permission;

import garage.core.files.Folder;
import garage.core.model.ToolCall;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The rules that a session works under. They come before its permission mode.
 *
 * @param tiers the first that has a rule for something decides it, by its strictest
 * @param floor rules that can only make a decision stricter
 * @param adminTiers are judged as {@code tiers} are, and the stricter of the two decisions holds
 */
public record Rulebook(List<List<Rule>> tiers, List<Rule> floor, List<List<Rule>> adminTiers) {
    public Rulebook(List<List<Rule>> tiers, List<Rule> floor) {
        this(tiers, floor, List.of());
    }

    public boolean isEmpty() {
        return streamRules().findAny().isEmpty();
    }

    /** Empty if the rules leave it to the permission mode. */
    public Optional<Rule.Setting> judge(ToolCall call, Clearance clearance, Folder workspace) {
        if (isEmpty()) {
            return Optional.empty();
        }
        if (clearance instanceof Clearance.Gated gated && !gated.paths().isEmpty()) {
            return judgePaths(call.name(), gated.paths(), workspace);
        }
        // By the tool and not by the fields that are there, since a tool ignores one that it does not take.
        UnaryOperator<String> field = name -> call.input().path(name).asString("");
        return switch (call.name()) {
            case "bash" -> judgeCommand(field.apply("command"));

            case "write", "edit", "apply_patch" ->
                field.apply("path").isEmpty()
                        ? judgeUnknownPaths(call.name())
                        : judgePaths(call.name(), List.of(field.apply("path")), workspace);
            case "read", "glob", "grep", "ls", "view_image" ->
                judgePaths(call.name(), List.of(field.apply("path")), workspace);
            case "web_fetch", "call_api" ->
                judge(call.name(), field.apply("url").strip());
            default -> judge(call.name(), "");
        };
    }

    /** A rule forbids a program however it is wrapped, and allows it only as it is written, with no redirection. */
    public Optional<Rule.Setting> judgeCommand(String command) {
        var written = ShellLine.calls(command).stream()
                .map(call -> String.join(" ", call.words()))
                .toList();
        var unwrapped = judge(
                "bash",
                Stream.concat(written.stream(), CommandRules.programs(command)).toList());
        return unwrapped
                .filter(setting -> setting != Rule.Setting.ALLOW)
                .or(() -> judge("bash", written).filter(_ -> written.stream().noneMatch(line -> line.contains("\0"))));
    }

    /** The strictest setting of any subject. All must be allowed for the whole to be. */
    public Optional<Rule.Setting> judge(String tool, List<String> subjects) {
        var settings = subjects.stream().map(subject -> judge(tool, subject)).toList();
        return settings.stream()
                .flatMap(Optional::stream)
                .max(Comparator.naturalOrder())
                .filter(strictest ->
                        strictest != Rule.Setting.ALLOW || settings.stream().allMatch(Optional::isPresent));
    }

    /** A path that leads through a symbolic link is judged as written, and as the file that it reaches. */
    private Optional<Rule.Setting> judgePaths(String tool, List<String> paths, Folder workspace) {
        return judge(
                tool,
                paths.stream()
                        .flatMap(path -> Stream.of(workspace.relative(path), workspace.resolveLinks(path)))
                        .distinct()
                        .toList());
    }

    /** An external engine's edit that names no file may change any, so every restriction on {@code tool} applies. */
    private Optional<Rule.Setting> judgeUnknownPaths(String tool) {
        return streamRules()
                .filter(rule -> rule.appliesTo(tool) && rule.setting() != Rule.Setting.ALLOW)
                .map(Rule::setting)
                .max(Comparator.naturalOrder())
                .or(() -> judge(tool, ""));
    }

    private Optional<Rule.Setting> judge(String tool, String subject) {
        return Stream.of(tiers, adminTiers, List.of(floor))
                .flatMap(group -> group.stream()
                        .flatMap(tier -> strictest(tier, tool, subject).stream())
                        .limit(1))
                .max(Comparator.naturalOrder());
    }

    private Stream<Rule> streamRules() {
        return Stream.of(tiers, adminTiers, List.of(floor))
                .flatMap(List::stream)
                .flatMap(List::stream);
    }

    private static Optional<Rule.Setting> strictest(List<Rule> rules, String tool, String subject) {
        return rules.stream()
                .filter(rule -> rule.covers(tool, subject))
                .map(Rule::setting)
                .max(Comparator.naturalOrder());
    }
}
