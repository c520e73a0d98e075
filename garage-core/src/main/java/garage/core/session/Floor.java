package garage.core.session;

import java.util.List;

/**
 * Where a room's conversation stands.
 *
 * @param inThisTurn how many of the last remarks belong to the running turn
 * @param given whether a speaker has been addressed and has not yet finished
 */
public record Floor(List<SessionEvent.Spoke> remarks, int inThisTurn, boolean given) {}
