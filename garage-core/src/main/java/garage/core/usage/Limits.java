package garage.core.usage;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What an admin allows a namespace. An omitted disk or memory limit is a fair share of the machine; any other is unlimited. */
@JsonInclude(NON_NULL)
@JsonNaming(SnakeCaseStrategy.class)
public record Limits(
        @Nullable Long maxTokens,
        @Nullable Double maxCostUsd,
        @Nullable Period period,
        @Nullable Integer maxRunning,
        @Nullable Integer maxSessions,
        @Nullable Long maxDiskMb,
        @Nullable Long maxMemoryMb,
        @Nullable Long requestsPerMinute) {
    static final Vault.Key<Limits> KEY = new Vault.Key<>("limits", Limits.class, SecretParts.NONE);
    static final Limits NONE = new Limits(null, null, null, null, null, null, null, null);

    /** Days and months are those of UTC. */
    public enum Period {
        DAY,
        MONTH,
        TOTAL;

        LocalDate start(LocalDate today) {
            return switch (this) {
                case DAY -> today;
                case MONTH -> today.withDayOfMonth(1);
                case TOTAL -> LocalDate.EPOCH;
            };
        }

        @Nullable
        LocalDate end(LocalDate today) {
            return switch (this) {
                case DAY -> today.plusDays(1);
                case MONTH -> start(today).plusMonths(1);
                case TOTAL -> null;
            };
        }
    }

    public Limits {
        requireAtLeast(0, "max_tokens", maxTokens);
        requireAtLeast(0, "max_cost_usd", maxCostUsd);
        requireAtLeast(1, "max_running", maxRunning);
        requireAtLeast(0, "max_sessions", maxSessions);
        requireAtLeast(0, "max_disk_mb", maxDiskMb);
        requireAtLeast(1, "max_memory_mb", maxMemoryMb);
        requireAtLeast(1, "requests_per_minute", requestsPerMinute);
    }

    static void requireAtLeast(int least, String name, @Nullable Number value) {
        if (value != null && !(value.doubleValue() >= least && value.doubleValue() <= 1e12)) {
            throw GarageException.invalid("`" + name + "` must be from " + least + " to a million million");
        }
    }
}
