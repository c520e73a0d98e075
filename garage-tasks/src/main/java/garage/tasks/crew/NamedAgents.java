package garage.tasks.crew;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.KeyedLocks;
import garage.core.Text;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.Session;
import garage.core.store.Documents;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A namespace's named agents. Thread-safe. */
public final class NamedAgents {
    /** Under the agent's id, by its name in lower case. */
    private static final Documents.Kind<NamedAgent> KIND = new Documents.Kind<>("agent", NamedAgent.class);

    private final Documents documents;
    private final Homes homes;
    private final Clock clock;
    private final KeyedLocks locks = new KeyedLocks();

    public NamedAgents(Documents documents, Homes homes, Clock clock) {
        this.documents = documents;
        this.homes = homes;
        this.clock = clock;
    }

    /** Oldest first. */
    public List<NamedAgent> list() {
        return documents.all(KIND).stream()
                .sorted(Comparator.comparing(NamedAgent::createdAt))
                .toList();
    }

    public Optional<NamedAgent> byId(String id) {
        return documents.list(KIND, id).stream().findFirst();
    }

    /** @param reference an id, or a name in any letter case */
    public NamedAgent get(String reference, ErrorCode otherwise) {
        return byId(reference)
                .or(() -> documents.find(KIND, key(reference)))
                .orElseThrow(() -> new GarageException(otherwise, "There is no agent " + Text.head(reference, 80)));
    }

    public NamedAgent create(NamedAgent.Fields fields, PermissionMode usualMode) {
        var agent = NamedAgent.of(fields, usualMode, clock.instant());
        homes.models().requireProfile(agent.profileId());
        save(agent, null);
        try {
            session(agent.id());
        } catch (RuntimeException e) {
            documents.clear(agent.id());
            throw e;
        }
        return agent;
    }

    /** With neither the conversation nor the memory. */
    public NamedAgent copy(NamedAgent source, @Nullable String name) {
        var names = Stream.iterate(1, number -> number + 1)
                .map(number -> Text.head(source.name(), 64) + " copy" + (number == 1 ? "" : " " + number))
                .filter(free -> documents.find(KIND, key(free)).isEmpty());
        return create(source.named(name != null ? name : names.findFirst().orElseThrow()), source.permissionMode());
    }

    public NamedAgent update(String id, NamedAgent.Fields change) {
        return locks.holding(id, () -> {
            var before = get(id, NOT_FOUND);
            var agent = before.with(change);
            boolean otherModel = !Objects.equals(agent.profileId(), before.profileId());
            homes.models().requireProfile(otherModel ? agent.profileId() : null);
            save(agent, before);
            if (change.permissionMode() != null) {
                homes.sessions()
                        .find(id)
                        .ifPresent(session -> session.execute(new Command.SetMode(agent.permissionMode())));
            }
            return agent;
        });
    }

    /** With its session, its own workspace, its memory, its secrets and its automations. */
    public void delete(NamedAgent agent) {
        locks.hold(agent.id(), () -> {
            homes.close(agent.id(), agent.workspaceId() == null);
            documents.clear(agent.id());
        });
    }

    /** If it has been deleted, the agent starts a new one. */
    public Session session(String id) {
        return locks.holding(id, () -> {
            var agent = get(id, NOT_FOUND);
            return homes.open(id, agent.workspaceId(), agent.template(), agent.permissionMode());
        });
    }

    private synchronized void save(NamedAgent agent, @Nullable NamedAgent before) {
        if (documents
                .find(KIND, key(agent.name()))
                .filter(other -> !other.id().equals(agent.id()))
                .isPresent()) {
            throw new GarageException(CONFLICT, "There is an agent named " + agent.name() + " already");
        }
        documents.write(
                documents.deleting(
                        KIND, agent.id(), key(requireNonNullElse(before, agent).name())),
                documents.saving(KIND, agent.id(), key(agent.name()), agent));
    }

    private static String key(String name) {
        return Text.oneLine(name).toLowerCase(Locale.ROOT);
    }
}
