package garage.core.session;

import org.jspecify.annotations.Nullable;

/**
 * An event with its place in the log, from 1, and its time in epoch milliseconds.
 *
 * @param helper the helper whose event it is, or null for the session's and its active agent's
 */
record LogEntry(long seq, long at, @Nullable String helper, SessionEvent event) {}
