package garage.core.session;

import java.time.Instant;

public record Plan(String title, String body, int revision, Instant updatedAt) {}
