package garage.core.workspace;

import java.nio.file.Path;
import java.time.Instant;

/** A folder that sessions work in. One folder is one workspace. */
public record Workspace(String id, String name, Path path, Instant createdAt) {}
