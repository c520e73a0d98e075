package garage.core.model;

import java.time.Duration;

/** @param idleTimeout how long a model may send nothing before the call is given up and tried again */
public record ModelSettings(ModelChoice defaults, int maxOutputTokens, Duration idleTimeout) {}
