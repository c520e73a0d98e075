package garage.tasks.crew;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.BAD_REQUEST;
import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Ids;
import garage.core.KeyedLocks;
import garage.core.Text;
import garage.core.permission.PermissionMode;
import garage.core.session.Command;
import garage.core.session.HistoryItem;
import garage.core.session.Session;
import garage.core.session.SessionEvent;
import garage.core.store.Documents;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A namespace's rooms. Each has a session of the same id. Thread-safe. */
public final class Rooms {
    private static final Documents.Kind<Room> KIND = new Documents.Kind<>("room", Room.class);

    public record Room(
            String id,
            String name,
            List<String> memberIds,
            int maxRounds,
            PermissionMode permissionMode,
            @Nullable String workspaceId,
            Instant createdAt) {}

    /** @param members ids or names, in the order in which they speak */
    public record Fields(
            @Nullable String name,
            @JsonAlias("memberIds") @Nullable List<String> members,
            @JsonAlias("max_rounds") @Nullable Integer maxRounds,
            @Nullable PermissionMode permissionMode,
            @Nullable String workspaceId) {}

    /** @param agentId null for the user */
    @JsonInclude(NON_NULL)
    public record Remark(
            String speaker,
            String text,
            HistoryItem.Kind kind,
            @Nullable String agentId,
            long timestampMs) {
        static List<Remark> of(List<SessionEvent.Spoke> remarks) {
            return Debate.transcript(remarks).stream()
                    .map(remark -> new Remark(
                            remark.speaker(),
                            requireNonNull(remark.text()),
                            remark.agentId() == null ? HistoryItem.Kind.USER : HistoryItem.Kind.AGENT,
                            remark.agentId(),
                            remark.timestampMs()))
                    .toList();
        }
    }

    private final Documents documents;
    private final NamedAgents agents;
    private final Homes homes;
    private final Clock clock;
    private final KeyedLocks locks = new KeyedLocks();

    Rooms(Documents documents, NamedAgents agents, Homes homes, Clock clock) {
        this.documents = documents;
        this.agents = agents;
        this.homes = homes;
        this.clock = clock;
    }

    public List<Room> list() {
        return documents.all(KIND);
    }

    public Room get(String id) {
        return find(id).orElseThrow(() -> new GarageException(NOT_FOUND, "No such room"));
    }

    public Room create(Fields fields, PermissionMode usualMode) {
        var room = changed(
                new Room(Ids.fresh("room_"), "", List.of(), 3, usualMode, fields.workspaceId(), clock.instant()),
                fields);
        documents.write(documents.saving(KIND, room.id(), room.id(), room));
        try {
            session(room.id());
        } catch (RuntimeException e) {
            documents.clear(room.id());
            throw e;
        }
        return room;
    }

    public Room update(String id, Fields change) {
        return locks.holding(id, () -> {
            var room = changed(get(id), change);
            var session = homes.sessions().find(id);
            if (session.filter(running -> running.summary().busy()).isPresent()) {
                throw new GarageException(CONFLICT, "The room is talking; wait, or abort its session");
            }
            documents.write(documents.updating(KIND, id, id, room));
            session.ifPresent(found -> found.execute(new Command.SetMode(room.permissionMode())));
            return room;
        });
    }

    public void delete(String id) {
        locks.hold(id, () -> {
            homes.close(id, get(id).workspaceId() == null);
            documents.clear(id);
        });
    }

    public Session session(String id) {
        return locks.holding(id, () -> homes.open(id, get(id).workspaceId(), null, get(id).permissionMode()));
    }

    public List<Remark> transcript(String id) {
        return homes.sessions()
                .find(get(id).id())
                .map(session -> Remark.of(session.remarks()))
                .orElse(List.of());
    }

    /** Those that have been deleted are left out. */
    public List<NamedAgent> members(Room room) {
        return room.memberIds().stream().flatMap(id -> agents.byId(id).stream()).toList();
    }

    Optional<Room> find(String id) {
        return documents.find(KIND, id, id);
    }

    static List<NamedAgent> resolve(NamedAgents agents, String field, List<String> references) {
        if (references.isEmpty() || references.size() > Debate.MAX_MEMBERS) {
            throw GarageException.invalid("`" + field + "` must name 1 to " + Debate.MAX_MEMBERS + " agents");
        }
        try {
            var members = references.stream()
                    .map(reference -> agents.get(reference, BAD_REQUEST))
                    .toList();
            if (Set.copyOf(members).size() < members.size()) {
                throw GarageException.invalid("An agent is named twice");
            }
            return members;
        } catch (GarageException e) {
            throw new GarageException(e.code(), "In `" + field + "`: " + e.getMessage());
        }
    }

    private Room changed(Room room, Fields change) {
        int rounds = requireNonNullElse(change.maxRounds(), room.maxRounds());
        if (rounds < 1 || rounds > Debate.MAX_ROUNDS) {
            throw GarageException.invalid("`maxRounds` must be from 1 to " + Debate.MAX_ROUNDS);
        }
        if (change.workspaceId() != null && !change.workspaceId().equals(room.workspaceId())) {
            throw GarageException.invalid("A room's `workspaceId` cannot be changed");
        }
        var members = change.members() != null
                ? change.members()
                : members(room).stream().map(NamedAgent::id).toList();
        return new Room(
                room.id(),
                Text.required("name", requireNonNullElse(change.name(), room.name()), 80),
                resolve(agents, "members", members).stream().map(NamedAgent::id).toList(),
                rounds,
                requireNonNullElse(change.permissionMode(), room.permissionMode()),
                room.workspaceId(),
                room.createdAt());
    }
}
