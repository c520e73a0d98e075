package garage.tasks.crew;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Text;
import garage.core.store.Documents;
import garage.core.store.Sql;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Facts that outlast a conversation. Their owner is an agent, a project, or {@link #SHARED}. Thread-safe. */
public record Memory(Documents documents, Clock clock) {
    /** Owns the facts about the person, which every agent has. */
    public static final String SHARED = "user";

    private static final Documents.Kind<Fact> KIND = new Documents.Kind<>("fact", Fact.class);
    private static final int MAX_CHARS = 500;
    private static final int MAX_FACTS = 10_000;
    private static final int MAX_LASTING = 100;
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]{3,}|\\p{IsIdeographic}");
    private static final Set<String> COMMON =
            Set.of("the", "and", "for", "are", "was", "what", "should", "that", "this", "with", "from", "how");

    public enum Tier {
        /** In every turn's prompt. */
        PROFILE,
        LOG,
        NOTE
    }

    public record Fact(String id, String content, Tier kind, Instant createdAt) {}

    /** @param shared how many of the question's words it has */
    public record Recalled(Fact fact, long shared) {}

    /** Oldest first. */
    public List<Fact> list(String owner) {
        return documents.list(KIND, owner);
    }

    public Map<String, Integer> counts() {
        return documents.counts(KIND);
    }

    /** One that is known already stays as it is. */
    public Fact add(String owner, String content, Tier tier) {
        var fact = fact(content, tier);
        return documents.find(KIND, owner, fact.id()).orElseGet(() -> {
            documents.requireRoom(KIND, owner, MAX_FACTS, "facts");
            if (tier == Tier.PROFILE && lasting(owner).size() >= MAX_LASTING) {
                throw new GarageException(
                        LIMIT_EXCEEDED, "There may be at most " + MAX_LASTING + " profile facts; delete some");
            }
            documents.write(saving(owner, fact));
            return fact;
        });
    }

    /** For a fact that must be committed with something else. The oldest makes room for it. */
    public Consumer<Sql> noting(String owner, String content) {
        return saving(owner, fact(content, Tier.LOG)).andThen(documents.trimming(KIND, owner, MAX_FACTS));
    }

    public void copy(String from, String to) {
        var saves = list(from).stream().map(fact -> saving(to, fact)).toList();
        documents.write(sql -> saves.forEach(save -> save.accept(sql)));
    }

    /** By id or by its text. Returns whether there was one. */
    public boolean forget(String owner, String fact) {
        var found = documents
                .find(KIND, owner, fact)
                .or(() -> documents.find(KIND, owner, fact(fact, Tier.LOG).id()));
        found.ifPresent(known -> documents.write(documents.deleting(KIND, owner, known.id())));
        return found.isPresent();
    }

    public void forgetAll(String owner) {
        documents.write(documents.trimming(KIND, owner, 0));
    }

    List<Fact> lasting(String owner) {
        return list(owner).stream().filter(fact -> fact.kind() == Tier.PROFILE).toList();
    }

    /** Those that share the most words with the question, and of those the newest. None if none shares a word. */
    public List<Recalled> recall(List<String> owners, String question, int limit) {
        var sought = words(question);
        return owners.stream()
                .flatMap(owner -> list(owner).stream())
                .map(fact -> new Recalled(
                        fact,
                        words(fact.content()).stream().filter(sought::contains).count()))
                .filter(found -> found.shared() > 0)
                .sorted(Comparator.comparingLong(Recalled::shared)
                        .thenComparing(found -> found.fact().createdAt())
                        .reversed())
                .limit(limit)
                .toList();
    }

    public static Set<String> words(String text) {
        return WORD.matcher(text.toLowerCase(Locale.ROOT))
                .results()
                .map(MatchResult::group)
                .filter(word -> !COMMON.contains(word))
                .collect(Collectors.toSet());
    }

    private Fact fact(String content, Tier tier) {
        String line = Text.oneLine(content);
        if (line.isEmpty()) {
            throw GarageException.invalid("`content` must not be blank");
        }
        line = line.length() > MAX_CHARS ? Text.head(line, MAX_CHARS - 1) : line;
        return new Fact(
                Ids.digest("SHA-1", line.toLowerCase(Locale.ROOT)).substring(0, 16), line, tier, clock.instant());
    }

    private Consumer<Sql> saving(String owner, Fact fact) {
        return documents.saving(KIND, owner, fact.id(), fact);
    }
}
