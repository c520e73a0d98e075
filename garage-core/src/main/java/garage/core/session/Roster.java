package garage.core.session;

import java.util.List;

/** A session's agents, as clients see them. */
public record Roster(List<Member> agents, String activeId) {
    public record Member(
            String id,
            String label,
            String role,
            boolean active,
            boolean busy,
            long createdAt,
            long lastActiveAt,
            int turnCount) {}
}
