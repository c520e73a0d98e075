package garage.core.permission;

import garage.core.files.Folder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts shell commands into read-only, ordinary, destructive and blocked. */
public final class CommandRules {
    /** Matched against a call's words, joined by spaces and with a space after the last. */
    private record Rule(Pattern pattern, String reason) {
        Rule(String pattern, String reason) {
            this(Pattern.compile(pattern, Pattern.DOTALL), reason);
        }
    }

    private static final int MAX_NESTED_SHELLS = 4;
    private static final Pattern OPERATORS = Pattern.compile("[\\n\\r|;&<>`$()]");
    private static final Pattern SHELLS = Pattern.compile("(ba|z|da|k)?sh");
    private static final Pattern FORK_BOMB =
            Pattern.compile("(?<![\\w:])([\\w:]++)\\s*+\\(\\)\\s*+\\{\\s*+\\1\\s*+\\|\\s*+\\1\\s*+&");

    private static final Pattern SUBSTITUTED_DOWNLOAD =
            Pattern.compile("(?m)(^|[;&|] *)(/bin/)?(ba|z)?sh +(-c +\"?\\$|<)\\((curl|wget) ");

    /** What may stand before the real program: keywords, assignments, and programs that run another. */
    private static final Pattern PREFIX = Pattern.compile(
            "(?s)[{!]|if|then|else|elif|while|until|do|time|env|exec|command|nohup|nice|setsid|timeout|xargs|\\w+=.*|-.*|[A-Z]+|\\{}|[\\d.]+[smh]?");

    private static final String GIT = "git (-[Cc] \\S++ |-\\S++ ){0,8}";

    private static final List<Rule> BLOCKED = List.of(
            new Rule("(sudo|su|doas) ", "it asks for root"),
            new Rule("rm .*(?<= )/\\*? ", "it removes /"),
            new Rule(
                    "mkfs\\S* |dd .*of=/dev/(sd|vd|xvd|hd|nvme|mmcblk)|.*\0> /dev/(sd|vd|xvd|hd|nvme|mmcblk)",
                    "it writes to a disk device"),
            new Rule(
                    "(apt|apt-get|dnf|yum|apk|zypper|brew|snap) (.* )?(install|add|remove|purge|update|upgrade) |pacman -[SRU]",
                    "it changes system packages"),
            new Rule(
                    "(npm|pnpm|bun) (?=(.* )?(i|install|add) )(.* )?(-g|--global) |yarn global |(pip3?|python3? -m pip) install (.* )?--user |(pipx|cargo|go) install ",
                    "it installs outside the project"),
            new Rule(
                    GIT + "config (?!(.* )?(--get|--list|-l ))(.* )?--(global|system) ",
                    "it changes git's settings outside the project"),
            new Rule("(systemctl|service|reboot|shutdown) ", "it controls the machine's services"));

    private static final List<Rule> DESTRUCTIVE = List.of(
            new Rule("rm (.* )?(-[a-zA-Z]*[rRf]|--recursive|--force)", "removes files for good"),
            new Rule("find .* (-delete|-exec(dir)? rm) ", "removes files for good"),
            new Rule("ch(mod|own) (.* )?(-[a-zA-Z]*R|--recursive)", "changes the permissions of a whole tree"));

    private static final Pattern READ_ONLY = Pattern.compile(String.join(
            "|",
            "(ls|cat|head|tail|pwd|stat|wc|du|df|grep|ps|echo|printf|which|whoami|id|uname|date|basename|dirname|realpath"
                    + "|readlink|diff|cmp|nl|cut|true|sha256sum|md5sum|file|tree|rg|find) .*",
            "git (status|log|diff|show|blame|rev-parse|ls-files|ls-tree|describe|shortlog) .*",
            "git (branch|tag|remote) (-[avr]{1,3} |--list |--show-current )?",
            "(node|npm|python3?|pip3?|java|mvn|go|cargo|rustc|ruby|gcc|git) --?version "));

    /** Programs above with an option that writes or runs something, and patterns that could expand to such an option. */
    private static final Pattern NOT_ONLY_READING = Pattern.compile(
            "find .*-(exec|ok|delete|fprint|fls)|rg .*--(pre|hostname-bin)|git .*--(out|ext|textc)|tree .*-\\w*[oR]|file .*(-\\w*C|--co)");

    private static final Pattern QUOTED = Pattern.compile("'[^']*+'|\"[^\"]*+\"");
    private static final Pattern MAY_EXPAND_TO_OPTION = Pattern.compile("^(find|rg|git|tree|file) .*[*?\\[{\\\\]");

    private CommandRules() {}

    /** @param workspace tells {@code git checkout <path>} from {@code git checkout <branch>} */
    public static Clearance clearance(String command, Folder workspace) {
        var calls = new ArrayList<ShellLine.Call>();
        collect(command, calls, 0);
        String blocked = FORK_BOMB.matcher(command).find()
                ? "it is a fork bomb"
                : runsDownload(calls) || SUBSTITUTED_DOWNLOAD.matcher(command).find()
                        ? "it runs a download unseen"
                        : firstMatch(BLOCKED, calls);
        if (blocked != null) {
            return new Clearance.Blocked("This command is not allowed: " + blocked + ".");
        }
        if (isReadOnly(command)) {
            return Clearance.FREE;
        }
        String danger = new GitCallScanner(command, workspace).findDanger(calls).orElse(firstMatch(DESTRUCTIVE, calls));
        return Clearance.gated("bash", command.strip(), danger);
    }

    /** Each call from its real program on, and without git's own options. */
    static Stream<String> programs(String command) {
        var calls = new ArrayList<ShellLine.Call>();
        collect(command, calls, 0);
        return calls.stream()
                .map(call -> line(call).replaceFirst("^" + GIT, "git ").strip());
    }

    private static boolean isReadOnly(String command) {
        var calls = OPERATORS.matcher(command).find() ? List.<ShellLine.Call>of() : ShellLine.calls(command);
        if (calls.size() != 1 || calls.getFirst().words().getFirst().contains(" ")) {
            return false;
        }
        String line = line(calls.getFirst());
        String program = calls.getFirst().words().getFirst();
        return READ_ONLY.matcher(line).matches()
                && !NOT_ONLY_READING.matcher(line).lookingAt()
                && !MAY_EXPAND_TO_OPTION
                        .matcher(program + " " + QUOTED.matcher(command).replaceAll(""))
                        .lookingAt();
    }

    /** Gathers the calls, each from its real program on, looking into {@code bash -c} and {@code eval}. */
    private static void collect(String command, List<ShellLine.Call> into, int depth) {
        String output = ""; // What the previous call prints, where its words show that.
        for (var call : ShellLine.calls(command)) {
            var words = new ArrayList<>(
                    call.words().stream().dropWhile(PREFIX.asMatchPredicate()).toList());
            if (words.isEmpty()) {
                continue;
            }
            words.set(0, words.getFirst().replaceFirst("^(/usr(/local)?)?/s?bin/", ""));
            into.add(new ShellLine.Call(words, call.piped(), call.input()));
            int scriptIndex = depth < MAX_NESTED_SHELLS ? findScriptIndex(words) : -1;
            if (scriptIndex >= 0) {
                String script = String.join(" ", words.subList(scriptIndex, words.size()));
                collect(script + "\n" + call.input() + (call.piped() ? "\n" + output : ""), into, depth + 1);
            }
            output = switch (words.getFirst()) {
                case "echo", "printf" -> String.join(" ", words.subList(1, words.size()));
                case "cat" -> call.input().toString();
                default -> "";
            };
        }
    }

    /** Returns the index of the first word that the call runs as shell code, or -1. */
    private static int findScriptIndex(List<String> words) {
        String program = words.getFirst();
        if (isShell(program) || program.equals("eval") || program.equals("trap")) {
            return 1;
        }
        for (int index = 1; index < words.size() - 1; index++) {
            String word = words.get(index);
            boolean isGitScript = program.equals("git")
                    && ((word.equals("foreach") && words.get(index - 1).equals("submodule"))
                            || word.equals("--exec")
                            || (word.equals("-x") && words.get(1).equals("rebase")));
            if (isGitScript || (isShell(word) && words.get(index + 1).matches("-[a-z]*c"))) {
                return index + 1;
            }
        }
        return -1;
    }

    private static boolean runsDownload(List<ShellLine.Call> calls) {
        boolean downloading = false;
        for (var call : calls) {
            String program = call.words().getFirst();
            if (downloading && call.piped() && isShell(program)) {
                return true;
            }
            downloading = program.equals("curl") || program.equals("wget") || (downloading && call.piped());
        }
        return false;
    }

    private static @Nullable String firstMatch(List<Rule> rules, List<ShellLine.Call> calls) {
        for (var call : calls) {
            String line = line(call);
            for (var rule : rules) {
                if (rule.pattern().matcher(line).lookingAt()) {
                    return rule.reason();
                }
            }
        }
        return null;
    }

    private static boolean isShell(String program) {
        return SHELLS.matcher(program).matches();
    }

    private static String line(ShellLine.Call call) {
        return String.join(" ", call.words()) + " ";
    }
}
