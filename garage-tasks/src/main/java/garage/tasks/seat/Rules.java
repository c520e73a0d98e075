package garage.tasks.seat;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.FORBIDDEN;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.audit.AuditLog;
import garage.core.permission.Rule;
import garage.core.permission.Rulebook;
import garage.core.store.Documents;
import garage.core.store.Sql;
import garage.tasks.crew.Memory;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a project's agents may, must ask to and may never do. The seat can tighten a rule; only the person loosens one, and only an admin an admin's. Thread-safe. */
public final class Rules {
    static final Documents.Kind<Entry> KIND = new Documents.Kind<>("rule", Entry.class);
    private static final int MAX_RULES = 200;

    /**
     * @param setting null while a new rule waits for the person
     * @param pending what the seat has asked for
     * @param adminSetting what an admin last set, which is the loosest that anyone else may set
     */
    public record Entry(
            String id,
            String project,
            String match,
            Rule.@Nullable Setting setting,
            Rule.@Nullable Setting pending,
            String by,
            boolean byPerson,
            Instant at,
            @JsonInclude(NON_NULL) Rule.@Nullable Setting adminSetting) {
        Entry asking(Rule.@Nullable Setting wanted) {
            return new Entry(id, project, match, setting, wanted, by, byPerson, at, adminSetting);
        }

        Stream<Rule> inForce() {
            return setting == null ? Stream.empty() : Stream.of(new Rule(match, setting));
        }
    }

    public record Written(Entry rule, boolean applied, boolean waitsForPerson) {}

    private final Documents documents;
    private final Memory memory;
    private final AuditLog audit;
    private final Clock clock;

    public Rules(Documents documents, Memory memory, AuditLog audit, Clock clock) {
        this.documents = documents;
        this.memory = memory;
        this.audit = audit;
        this.clock = clock;
    }

    /** Its own, and then those for all projects. */
    public List<Entry> list(String project) {
        return Stream.of(project, Projects.ALL)
                .distinct()
                .flatMap(owner -> documents.list(KIND, owner).stream())
                .toList();
    }

    /** The seat's rules are only a floor, or a wide one of its own could displace a strict one of the person's. */
    public Rulebook book(String project, List<String> denied) {
        var entries = list(project);
        return new Rulebook(
                Stream.of(project, Projects.ALL)
                        .map(owner -> entries.stream()
                                .filter(entry ->
                                        entry.byPerson() && entry.project().equals(owner))
                                .flatMap(Entry::inForce)
                                .toList())
                        .toList(),
                Stream.concat(
                                entries.stream()
                                        .filter(entry -> !entry.byPerson())
                                        .flatMap(Entry::inForce),
                                denied.stream().map(start -> new Rule("Bash(" + start + ":*)", Rule.Setting.NEVER)))
                        .toList(),
                Stream.of(project, Projects.ALL)
                        .map(owner -> entries.stream()
                                .filter(entry -> entry.project().equals(owner))
                                .flatMap(entry -> Stream.ofNullable(entry.adminSetting())
                                        .map(setting -> new Rule(entry.match(), setting)))
                                .toList())
                        .toList());
    }

    public synchronized Written write(String project, Rule rule, Actor actor) {
        String id = id(project, rule);
        var before = documents.find(KIND, project, id);
        if (before.isEmpty()) {
            documents.requireRoom(KIND, project, MAX_RULES, "rules");
        }
        var was = before.map(Entry::setting)
                .or(() -> documents
                        .find(KIND, Projects.ALL, id(Projects.ALL, rule))
                        .map(Entry::setting))
                .orElse(Rule.Setting.ASK);
        boolean applies = actor.person() || rule.setting().compareTo(was) >= 0;
        var adminSetting = before.map(Entry::adminSetting);
        if (actor.person()) {
            requireAdminToLoosen(
                    adminSetting.or(() -> documents
                            .find(KIND, Projects.ALL, id(Projects.ALL, rule))
                            .map(Entry::adminSetting)),
                    rule.setting(),
                    actor);
        }
        var after = applies
                ? new Entry(
                        id,
                        project,
                        rule.match(),
                        rule.setting(),
                        null,
                        actor.name(),
                        actor.person(),
                        clock.instant(),
                        actor.admin() ? rule.setting() : adminSetting.orElse(null))
                : before.map(kept -> kept.asking(rule.setting()))
                        .orElse(new Entry(
                                id,
                                project,
                                rule.match(),
                                null,
                                rule.setting(),
                                actor.name(),
                                false,
                                clock.instant(),
                                null));
        documents.write(
                documents.saving(KIND, project, id, after),
                actor.person() ? precedent(before, Json.name(rule.setting())) : _ -> {});
        log(
                actor,
                after,
                Json.name(was) + " → " + Json.name(rule.setting()) + (applies ? "" : ", waiting for the person"));
        return new Written(after, applies, !applies);
    }

    public synchronized void delete(String project, String id, Actor person) {
        var before = documents.find(KIND, project, id);
        var gone = before.orElseThrow(() -> new GarageException(NOT_FOUND, "No such rule here"));
        requireAdminToLoosen(before.map(Entry::adminSetting), Rule.Setting.ALLOW, person);
        documents.write(documents.deleting(KIND, project, id), precedent(before, "no"));
        log(person, gone, "removed");
    }

    /** For an operation that removes all of a project's rules. */
    public void requireRemovable(String project, Actor person) {
        documents
                .list(KIND, project)
                .forEach(entry ->
                        requireAdminToLoosen(Optional.ofNullable(entry.adminSetting()), Rule.Setting.ALLOW, person));
    }

    /** Says no to the seat's request, and leaves what was in force. */
    public synchronized void refuse(String project, String id, Actor person) {
        var before = documents.find(KIND, project, id);
        var asked = before.filter(rule -> rule.pending() != null)
                .orElseThrow(() -> new GarageException(NOT_FOUND, "No change of this rule is pending"));
        documents.write(
                asked.setting() != null
                        ? documents.saving(KIND, project, id, asked.asking(null))
                        : documents.deleting(KIND, project, id),
                precedent(before, "no"));
        log(person, asked, "the request is refused");
    }

    /** For a project's first seating. */
    void seed(String project) {
        Stream.of("Bash(gh pr merge:*)", "Bash(gh release:*)")
                .map(match -> new Rule(match, Rule.Setting.NEVER))
                .filter(rule -> Stream.of(project, Projects.ALL)
                        .allMatch(owner ->
                                documents.find(KIND, owner, id(owner, rule)).isEmpty()))
                .forEach(rule -> write(project, rule, new Actor("garage", true)));
    }

    private static void requireAdminToLoosen(Optional<Rule.Setting> adminSetting, Rule.Setting requested, Actor actor) {
        if (!actor.admin()
                && adminSetting
                        .filter(setting -> requested.compareTo(setting) < 0)
                        .isPresent()) {
            throw new GarageException(
                    FORBIDDEN,
                    "An admin set a rule to `" + Json.name(adminSetting.orElseThrow())
                            + "`, and only an admin can loosen or remove it");
        }
    }

    private Consumer<Sql> precedent(Optional<Entry> before, String decision) {
        return before.filter(entry -> entry.pending() != null)
                .map(entry -> memory.noting(
                        entry.project(),
                        "The seat asked for " + entry.match() + " to be " + Json.name(requireNonNull(entry.pending()))
                                + " → " + decision))
                .orElse(_ -> {});
    }

    private void log(Actor actor, Entry rule, String change) {
        audit.note(actor.name(), "rule", rule.project() + " " + rule.match(), change);
    }

    private static String id(String project, Rule rule) {
        return "rule_" + Ids.sha256(project + " " + rule.key()).substring(0, 16);
    }
}
