package garage.core.usage;

import garage.core.model.Usage;

/** US dollars for a million tokens. */
public record Price(double input, double output, double cacheRead, double cacheWrite) {
    double of(Usage usage) {
        long fresh = Math.max(0, usage.input() - usage.cacheRead() - usage.cacheWrite());
        return (fresh * input
                        + usage.output() * output
                        + usage.cacheRead() * cacheRead
                        + usage.cacheWrite() * cacheWrite)
                / 1e6;
    }

    /** With all of the input at the dearer of its two rates. */
    double atMost(Usage usage) {
        return (usage.input() * Math.max(input, cacheWrite) + usage.output() * output) / 1e6;
    }
}
