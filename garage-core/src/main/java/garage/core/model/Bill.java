package garage.core.model;

import static java.util.Objects.requireNonNullElse;

import garage.core.Countdown;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One request's account with the {@link Meter}: opened before it is sent, and settled once on closing, come what may. */
final class Bill implements AutoCloseable {
    /** Far above any real call, and far below what could overflow a sum. */
    private static final Usage SANE = new Usage(100_000_000, 100_000_000, 0, 0);

    private static final Duration ESTIMATE_INTERVAL = Duration.ofSeconds(5);

    private final WireFormat.ReplyReader reader;
    private final RequestSize size;
    private final Usage ceiling;
    private final Meter.Ticket ticket;
    private boolean accepted;
    private Countdown estimateTimer = new Countdown(ESTIMATE_INTERVAL);

    Bill(Meter meter, Endpoint endpoint, RequestSize size, int outputLimit, WireFormat.ReplyReader reader)
            throws InterruptedException {
        var most = new Usage(size.mostTokens(), outputLimit, 0, 0);
        this.reader = reader;
        this.size = size;
        ceiling = endpoint.connection().trusted() ? SANE : most;
        ticket = meter.admit(endpoint.model(), most);
        ticket.recordEstimate(estimateUsage());
    }

    /** Reserves memory for the request and for {@code replyBytes}, unless their sum is small. */
    void reserveMemory(long replyBytes) {
        if (size.totalBytes() + replyBytes > Meter.LARGE_BYTES) {
            ticket.reserveMemory(size.totalBytes() + replyBytes);
        }
    }

    boolean isAccepted() {
        return accepted;
    }

    /** Reports the usage so far to the meter, at most once per {@link #ESTIMATE_INTERVAL}. */
    void updateEstimate() {
        if (estimateTimer.isOver()) {
            estimateTimer = new Countdown(ESTIMATE_INTERVAL);
            ticket.recordEstimate(estimateUsage());
        }
    }

    /** The provider has taken the request on. */
    void accepted() {
        accepted = true;
    }

    /** The provider reported an error in its stream. Ahead of any output or count, that is a refusal. */
    void failed() {
        accepted &= reader.written() > 0 || told() != null;
    }

    /** The provider's count, made believable. Null if there is none, or only a placeholder of zeros. */
    @Nullable
    Usage told() {
        var usage = reader.usage() == null ? null : reader.usage().within(ceiling);
        return usage == null || usage.input() + usage.output() == 0 ? null : usage;
    }

    /** A provider bills what it has generated, whether or not the count arrives. Else an abort would make a reply free. */
    @Override
    public void close() {
        var told = told();
        if (!accepted) {
            ticket.settle(null, true);
        } else if (told != null && reader.isComplete()) {
            ticket.settle(told, false);
        } else {
            ticket.settle(estimateUsage(), true);
        }
    }

    private Usage estimateUsage() {
        var known = requireNonNullElse(told(), new Usage(size.likelyTokens(), 0, 0, 0));
        long output = Math.max(known.output(), Math.ceilDiv(reader.written(), RequestSize.BYTES_PER_TOKEN));
        return new Usage(known.input(), output, known.cacheRead(), known.cacheWrite()).within(ceiling);
    }
}
