package garage.core.session;

import garage.core.files.FileHistory;
import garage.core.sandbox.Sandboxes;
import garage.core.usage.Prices;
import java.time.Clock;

/** What the sessions of every namespace share. */
public record Engine(Prices prices, Sandboxes sandboxes, FileHistory fileHistory, Clock clock) {}
