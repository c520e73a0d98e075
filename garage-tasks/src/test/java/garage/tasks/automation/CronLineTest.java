package garage.tasks.automation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronLineTest {
    @ParameterizedTest
    @CsvSource({
        // New York's clocks go from 02:00 to 03:00 on 14 March 2027, and from 02:00 to 01:00 on 7 November.
        "30 2 * * *,    2027-03-13T12:00:00Z, 2027-03-14T07:00:00Z, 2027-03-15T06:30:00Z",
        "'15,45 2 * * *', 2027-03-13T12:00:00Z, 2027-03-14T07:00:00Z, 2027-03-15T06:15:00Z",
        "30 1 * * *,    2027-11-06T12:00:00Z, 2027-11-07T05:30:00Z, 2027-11-08T06:30:00Z",
        "30 * * * *,    2027-11-07T05:00:00Z, 2027-11-07T05:30:00Z, 2027-11-07T06:30:00Z",
        "30 * * * *,    2027-03-14T06:00:00Z, 2027-03-14T06:30:00Z, 2027-03-14T07:30:00Z",
        "0 0 29 2 *,    2027-01-01T00:00:00Z, 2028-02-29T05:00:00Z, 2032-02-29T05:00:00Z"
    })
    void aChangeOfTheClocksNeitherSkipsNorRepeats(String schedule, Instant after, Instant first, Instant second) {
        var line = CronLine.of(schedule, ZoneId.of("America/New_York"));

        assertThat(line.next(after)).contains(first);
        assertThat(line.next(first)).contains(second);
    }

    @ParameterizedTest
    @CsvSource({"SUN-THU, 0-4", "sun-sat, *", "FRI-SUN, 5-7", "SUN-SUN, 0", "SUN-THU/2, '0,2,4'", "'SUN,WED-SUN', 3-7"})
    void sundayStartsOrEndsARange(String names, String numbers) {
        var named = CronLine.of("0 9 * * " + names, ZoneId.of("UTC"));
        var numbered = CronLine.of("0 9 * * " + numbers, ZoneId.of("UTC"));

        for (int day = 0; day < 7; day++) {
            var after = Instant.ofEpochSecond(1_800_000_000L + day * 86_400L);
            assertThat(named.next(after)).isPresent().isEqualTo(numbered.next(after));
        }
    }

    @Test
    void itFindsTheMinuteThatAPlainSearchFinds() {
        var random = new Random(8);
        for (int round = 0; round < 300; round++) {
            var minute = Part.any(random, 0, 59);
            var hour = Part.any(random, 0, 23);
            var day = Part.any(random, 1, 28);
            var month = Part.any(random, 1, 12);
            var weekday = Part.any(random, 0, 7);
            String schedule =
                    Stream.of(minute, hour, day, month, weekday).map(Part::text).collect(joining(" "));
            var after = Instant.ofEpochMilli(1_800_000_000_000L + random.nextLong(100_000_000_000L));
            Predicate<LocalDate> onDay = date -> {
                int number = date.getDayOfWeek().getValue();
                boolean byWeekday =
                        weekday.values().contains(number) || weekday.values().contains(number % 7);
                boolean byDay = day.values().contains(date.getDayOfMonth())
                        || day.text().equals("*")
                        || (day.text().startsWith("*/")
                                && (date.getDayOfMonth() - 1)
                                                % Integer.parseInt(day.text().substring(2))
                                        == 0);
                return month.values().contains(date.getMonthValue())
                        && ((day.text().equals("*") || weekday.text().equals("*"))
                                ? byDay && byWeekday
                                : byDay || byWeekday);
            };
            var expected = Stream.iterate(LocalDate.ofInstant(after, ZoneOffset.UTC), date -> date.plusDays(1))
                    .filter(onDay)
                    .flatMap(date -> hour.values().stream()
                            .flatMap(h -> minute.values().stream()
                                    .map(m -> date.atTime(h, m).toInstant(ZoneOffset.UTC))))
                    .filter(after::isBefore)
                    .findFirst();

            assertThat(CronLine.of(schedule, ZoneOffset.UTC).next(after))
                    .as("%s after %s", schedule, after)
                    .isEqualTo(expected);
        }
    }

    private record Part(String text, List<Integer> values) {
        static Part any(Random random, int least, int most) {
            int from = random.nextInt(least, most);
            int to = random.nextInt(from + 1, most + 1);
            int step = random.nextInt(2, 6);
            return switch (random.nextInt(7)) {
                case 0 -> of(String.valueOf(to), to, to, 1);
                case 1 -> new Part(from + "," + to, List.of(from, to));
                case 2 -> of(from + "-" + to, from, to, 1);
                case 3 -> of(from + "-" + to + "/" + step, from, to, step);
                case 4 -> of("*/" + step, least, most, step);
                default -> of("*", least, most, 1);
            };
        }

        private static Part of(String text, int from, int to, int step) {
            return new Part(
                    text,
                    IntStream.iterate(from, value -> value <= to, value -> value + step)
                            .boxed()
                            .toList());
        }
    }
}
