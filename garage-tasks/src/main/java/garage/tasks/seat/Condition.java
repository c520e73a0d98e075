package garage.tasks.seat;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.GarageException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** When a rule of a policy holds. */
@JsonInclude(NON_NULL)
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
public sealed interface Condition {
    boolean holds(Instant now, double budgetLeft);

    @JsonTypeName("always")
    record Always() implements Condition {
        @Override
        public boolean holds(Instant now, double budgetLeft) {
            return true;
        }
    }

    /** @param remainingAtMost percent of the namespace's cap */
    @JsonTypeName("budget")
    record Low(int remainingAtMost) implements Condition {
        public Low {
            if (remainingAtMost < 1 || remainingAtMost > 99) {
                throw GarageException.invalid("`remainingAtMost` must be from 1 to 99");
            }
        }

        @Override
        public boolean holds(Instant now, double budgetLeft) {
            return budgetLeft <= remainingAtMost;
        }
    }

    /** @param days from Sunday as 0. A span past midnight belongs to the day on which it begins */
    @JsonTypeName("hours")
    record Hours(
            List<Integer> days,
            String from,
            String to,
            @Nullable String timezone) implements Condition {
        public Hours {
            if (days.isEmpty() || days.stream().anyMatch(day -> day < 0 || day > 6)) {
                throw GarageException.invalid("`days` must be numbers from 0, for Sunday, to 6");
            }
            if (!Stream.of(from, to).allMatch(time -> time.matches("([01]\\d|2[0-3]):[0-5]\\d"))) {
                throw GarageException.invalid("`from` and `to` must be times such as 09:00");
            }
            if (timezone != null && !ZoneId.getAvailableZoneIds().contains(timezone)) {
                throw GarageException.invalid("`timezone` must be an IANA name, such as Europe/Lisbon");
            }
        }

        @Override
        public boolean holds(Instant now, double budgetLeft) {
            var local = LocalDateTime.ofInstant(now, ZoneId.of(requireNonNullElse(timezone, "UTC")));
            var opens = LocalTime.parse(from);
            var closes = LocalTime.parse(to);
            var day = local.toLocalDate().minusDays(local.toLocalTime().isBefore(opens) ? 1 : 0);
            return days.contains(day.getDayOfWeek().getValue() % 7)
                    && local.isBefore(
                            day.plusDays(closes.isAfter(opens) ? 0 : 1).atTime(closes));
        }
    }
}
