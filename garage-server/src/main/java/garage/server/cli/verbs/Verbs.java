package garage.server.cli.verbs;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** The commands that are clients of a running server. Each is loaded only when it is named. */
public enum Verbs {
    SESSIONS("Create, list, message and delete sessions, and move their files."),
    ATTACH("Follow a session live, answer its questions and send it messages."),
    TASKS("Submit tasks and delegations, wait for them and judge the results."),
    AGENTS("Create and message named agents, and keep their memory."),
    ROOMS("Put agents in a room, and talk to them all."),
    AUTOMATIONS("Prompt agents on a schedule, or on a webhook."),
    JOB("Ask agents for a decision, with a job file."),
    SEARCH("Find what users and agents have said."),
    DIGEST("Sum up a namespace, with none of its text."),
    WORKSPACES("Create and list workspaces, each of which can be a project."),
    SEAT("Seat a project's orchestrator, and answer its needs."),
    QUEUE("Keep a project's queue of work."),
    WORKERS("Start, read and stop a project's workers."),
    POLICY("Set the workers' models, envelopes and limits."),
    RULES("Set which calls are allowed, asked about or refused."),
    REPOS("Register the repositories that work can be delegated in."),
    TEMPLATES("Check template files, and manage a server's templates."),
    NAMESPACES("Manage tenants, with their keys, limits and grants."),
    USAGE("Show tokens and cost."),
    AUDIT("Show who did what."),
    COMPAT("Compare this command line with the server.");

    /** The short spellings, with what each stands for. */
    private static final Map<String, String> SHORTCUTS = Map.of(
            "wait", "tasks wait",
            "approve", "tasks approve",
            "reject", "tasks reject",
            "handoff", "tasks handoff",
            "logs", "tasks log",
            "attention", "tasks list --status needs_input",
            "cleanup-old", "tasks sweep",
            "add-repo", "repos add",
            "remove-repo", "repos remove",
            "stats", "usage");

    private static final List<String> LISTED_WHEN_BARE = List.of(
            "sessions", "tasks", "agents", "rooms", "automations", "job", "workspaces", "rules", "repos", "namespaces");

    private final String about;

    Verbs(String about) {
        this.about = about;
    }

    public static Optional<Verbs> named(String word) {
        return Stream.of(values()).filter(group -> group.word().equals(word)).findFirst();
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String about() {
        return about;
    }

    /**
     * @param own its commands that need no server, if any
     * @param wanted the verb that is about to run, or anything else to have them all
     */
    public CommandSpec spec(@Nullable CommandSpec own, String wanted, Map<String, String> environment) {
        return group().spec(word(), about, own, wanted, environment);
    }

    /** Spells out a shortcut, and gives {@code list} to a group that is named with no verb. */
    public static List<String> spelledOut(List<String> arguments) {
        var words = new ArrayList<>(arguments);
        if (!words.isEmpty()) {
            String first = words.removeFirst();
            words.addAll(0, List.of(SHORTCUTS.getOrDefault(first, first).split(" ", -1)));
        }
        boolean bare = words.size() == 1
                || (words.size() > 1
                        && words.get(1).startsWith("-")
                        && !List.of("-h", "--help").contains(words.get(1)));
        if (bare && LISTED_WHEN_BARE.contains(words.getFirst())) {
            words.add(1, "list");
        }
        return words;
    }

    Group group() {
        return switch (this) {
            case SESSIONS -> SessionVerbs.group();
            case ATTACH -> Attachment.group(about);
            case TASKS -> TaskVerbs.group();
            case AGENTS -> AgentVerbs.group();
            case ROOMS -> RoomVerbs.group();
            case AUTOMATIONS -> AutomationVerbs.group();
            case JOB -> JobVerbs.group();
            case SEARCH -> SurveyVerbs.search(about);
            case DIGEST -> SurveyVerbs.digest(about);
            case WORKSPACES -> ProjectVerbs.workspaces();
            case SEAT -> SeatVerbs.group();
            case QUEUE -> ProjectVerbs.queue();
            case WORKERS -> ProjectVerbs.workers();
            case POLICY -> PolicyVerbs.policy();
            case RULES -> PolicyVerbs.rules();
            case REPOS -> CatalogVerbs.repos();
            case TEMPLATES -> CatalogVerbs.templates();
            case NAMESPACES -> NamespaceVerbs.group();
            case USAGE -> OversightVerbs.usage(about);
            case AUDIT -> OversightVerbs.audit(about);
            case COMPAT -> SurveyVerbs.compat(about);
        };
    }
}
