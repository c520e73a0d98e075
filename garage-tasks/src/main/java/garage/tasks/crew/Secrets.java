package garage.tasks.crew;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.JsonInput;
import garage.core.session.Session;
import garage.core.session.SessionObserver;
import garage.core.store.Cipher;
import garage.core.store.Documents;
import garage.core.store.Sql;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What people have confided to agents. A value never enters a sandbox, where a command could spell it out: the server
 * puts it into the headers of requests to the one site that the card named.
 */
public record Secrets(Documents documents, Cipher cipher) implements SessionObserver {
    private static final Documents.Kind<Kept> KIND = new Documents.Kind<>("secret", Kept.class);
    private static final int MAX_SECRETS = 100;

    /** @param origin the scheme, host and port that it may be sent to */
    public record Entry(
            String connector, String field, @Nullable String origin) {
        String name() {
            return connector + "." + field;
        }
    }

    record Kept(Entry entry, String sealed) {}

    public List<Entry> list(String agentId) {
        return heldBy(agentId).stream().map(Kept::entry).toList();
    }

    /** Those lost with the master key, by name and agent. An agent asks for such a one again. */
    public List<String> lost() {
        return documents.counts(KIND).keySet().stream()
                .sorted()
                .flatMap(agent -> heldBy(agent).stream()
                        .filter(kept -> !isReadable(kept))
                        .map(kept -> kept.entry().name() + " of " + agent))
                .toList();
    }

    /** @param name the connector, a dot and the field */
    public void delete(String agentId, String name) {
        if (documents.find(KIND, agentId, name).isEmpty()) {
            throw new GarageException(NOT_FOUND, "No such secret; its name is the connector, a dot and the field");
        }
        documents.write(documents.deleting(KIND, agentId, name));
    }

    @Override
    public Consumer<Sql> confiding(Session session, JsonNode request, String secret) {
        var entry = JsonInput.bind(request, Entry.class);
        if (documents.find(KIND, session.spec().id(), entry.name()).isEmpty()) {
            documents.requireRoom(KIND, session.spec().id(), MAX_SECRETS, "secrets for one agent");
        }
        return documents.saving(KIND, session.spec().id(), entry.name(), new Kept(entry, cipher.seal(secret)));
    }

    List<Kept> heldBy(String agentId) {
        return documents.list(KIND, agentId);
    }

    String context(String agentId) {
        return heldBy(agentId).stream()
                .filter(this::isReadable)
                .map(Kept::entry)
                .filter(entry -> entry.origin() != null)
                .map(entry -> "\nYou hold {{" + entry.name() + "}} for " + entry.origin() + ".")
                .collect(joining());
    }

    private boolean isReadable(Kept kept) {
        return cipher.tryOpen(kept.sealed(), String.class).isPresent();
    }
}
