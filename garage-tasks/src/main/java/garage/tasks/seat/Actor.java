package garage.tasks.seat;

import garage.auth.Principal;
import garage.auth.Scope;

/**
 * Who acts on a project. It comes from the caller's key or from the seat's own session, and never from what they say.
 *
 * @param person false for the seat
 * @param admin whether the caller has the admin scope
 */
public record Actor(String name, boolean person, boolean admin) {
    public Actor(String name, boolean person) {
        this(name, person, false);
    }

    public static Actor of(Principal caller) {
        return new Actor(caller.name(), true, caller.has(Scope.ADMIN));
    }
}
