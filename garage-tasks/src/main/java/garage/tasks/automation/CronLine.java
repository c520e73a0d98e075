package garage.tasks.automation;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import garage.core.GarageException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A five-field schedule in a time zone. When the clocks change it does as cron does: a line for every hour keeps to real
 * time, and one for set hours fires once, at the change if its time was skipped.
 */
record CronLine(ExecutionTime times, boolean everyHour, ZoneId zone) {
    private static final CronParser PARSER = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

    static CronLine of(String schedule, ZoneId zone) {
        String[] fields = schedule.strip().split("\\s+", -1);
        if (fields.length != 5 || schedule.length() > 500) {
            throw GarageException.invalid(
                    "`schedule` must have five fields: minute, hour, day of the month, month and day of the week");
        }
        // The library reads SUN as 7, which is right only at the end of a range.
        fields[4] = fields[4].replaceAll("(?i)\\bSUN-SUN\\b", "0-0").replaceAll("(?i)(?<!-)\\bSUN\\b", "0");
        try {
            return new CronLine(
                    ExecutionTime.forCron(PARSER.parse(String.join(" ", fields)).validate()),
                    fields[1].startsWith("*"),
                    zone);
        } catch (RuntimeException e) {
            throw GarageException.invalid("`schedule` is not a cron line: "
                    + String.valueOf(e.getMessage()).replace("Failed to parse cron expression. ", ""));
        }
    }

    Optional<Instant> next(Instant after) {
        var rules = zone.getRules();
        if (everyHour) {
            var change = rules.nextTransition(after);
            var next = nextAt(rules.getOffset(after), after);
            while (change != null && next.isPresent() && !next.get().isBefore(change.getInstant())) {
                next = nextAt(change.getOffsetAfter(), change.getInstant().minusSeconds(1));
                change = rules.nextTransition(change.getInstant());
            }
            return next;
        }
        return Stream.iterate(
                        nextLocal(LocalDateTime.ofInstant(after, zone)),
                        Optional::isPresent,
                        local -> nextLocal(local.orElseThrow()))
                .map(Optional::orElseThrow)
                .map(local -> rules.getValidOffsets(local).isEmpty()
                        ? rules.getTransition(local).getInstant()
                        : local.atZone(zone).toInstant())
                .filter(after::isBefore)
                .findFirst();
    }

    private Optional<Instant> nextAt(ZoneOffset offset, Instant after) {
        return nextLocal(LocalDateTime.ofInstant(after, offset)).map(local -> local.toInstant(offset));
    }

    /** The library is asked in UTC, where no clock changes. */
    private Optional<LocalDateTime> nextLocal(LocalDateTime after) {
        return times.nextExecution(after.truncatedTo(ChronoUnit.SECONDS).atZone(ZoneOffset.UTC))
                .map(ZonedDateTime::toLocalDateTime);
    }
}
