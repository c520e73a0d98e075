package garage.server.glorp;

import garage.core.model.Usage;
import garage.core.session.PastSession;
import garage.core.session.SessionEvent;
import garage.core.store.Sql;
import garage.core.usage.Charge;
import garage.core.usage.Ledger;
import garage.core.usage.Price;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** What a session's agents have spent. The original keeps a sum for each model, and not its calls. */
final class Spend {
    static final String UNKNOWN = "unknown";

    private static final int MAX_REQUESTS = 100_000;

    private record Sum(
            String provider, String model, long input, long output, int requests, double cost, boolean costKnown) {
        /** One rate for all of its tokens, which gives the sum's cost. */
        Charge share(int part, int parts) {
            double rate = input + output == 0 ? 0 : cost * 1e6 / (input + output);
            var usage = new Usage(
                    input / parts + (part < input % parts ? 1 : 0),
                    output / parts + (part < output % parts ? 1 : 0),
                    0,
                    0);
            return new Charge(
                    Charge.Purpose.TURN,
                    provider,
                    model,
                    usage,
                    costKnown || cost > 0 ? new Price(rate, rate, rate, rate) : null,
                    !costKnown && cost > 0,
                    0);
        }
    }

    private final List<Sum> sums = new ArrayList<>();
    private int replies;

    void add(JsonNode saved) {
        long input = counter(saved, "cumTokensIn", "tokensIn");
        long output = counter(saved, "cumTokensOut", "tokensOut");
        for (var row : saved.path("usage")) {
            var sum = new Sum(
                    row.path("providerId").asString(UNKNOWN),
                    row.path("model").asString(UNKNOWN),
                    count(row.path("tokensIn")),
                    count(row.path("tokensOut")),
                    Math.clamp(count(row.path("requests")), 1, MAX_REQUESTS),
                    Math.clamp(row.path("costUsd").asDouble(0), 0, 1e9),
                    row.path("costKnown").asBoolean(false));
            sums.add(sum);
            input -= sum.input();
            output -= sum.output();
        }
        if (input > 0 || output > 0) { // From before it counted by model.
            sums.add(new Sum(UNKNOWN, UNKNOWN, Math.max(input, 0), Math.max(output, 0), 1, 0, false));
        }
        replies += Math.clamp(counter(saved, "cumTurnCount", "turnCount"), 0, 1_000_000);
    }

    int replies() {
        return replies;
    }

    /** Adds the sums to the log, and returns the SQL of the ledger's rows: an even share for each request. */
    Consumer<Sql> charging(PastSession log, Ledger ledger, long at, Ledger.Payer payer) {
        sums.forEach(sum -> log.add(at, new SessionEvent.Charged(sum.share(0, 1))));
        return sql -> sums.forEach(sum -> IntStream.range(0, sum.requests())
                .forEach(part -> ledger.adding(new Ledger.Row(at, payer, sum.share(part, sum.requests())))
                        .accept(sql)));
    }

    /** The plain counters start again at each compaction, but are all that older files have. */
    private static long counter(JsonNode saved, String cumulative, String plain) {
        return count(saved.path(saved.hasNonNull(cumulative) ? cumulative : plain));
    }

    private static long count(JsonNode number) {
        return Math.clamp(number.asLong(0), 0, 1L << 50);
    }
}
