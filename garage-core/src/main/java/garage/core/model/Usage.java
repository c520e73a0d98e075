package garage.core.model;

/** Tokens of one model call. {@code input} includes those read from the provider's cache and written to it. */
public record Usage(long input, long output, long cacheRead, long cacheWrite) {
    /** With no count negative or above the ceiling's, and no more cached than was sent. */
    Usage within(Usage ceiling) {
        long sent = Math.clamp(input, 0, ceiling.input);
        long read = Math.clamp(cacheRead, 0, sent);
        return new Usage(sent, Math.clamp(output, 0, ceiling.output), read, Math.clamp(cacheWrite, 0, sent - read));
    }
}
