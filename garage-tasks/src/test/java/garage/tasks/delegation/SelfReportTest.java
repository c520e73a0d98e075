package garage.tasks.delegation;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SelfReportTest {
    @Test
    void theLastBlockCountsHoweverItIsDressed() {
        var random = new Random(6);
        var statuses = List.of("done", "partial", "blocked", "needs_approval", "needs_input");
        for (int round = 0; round < 500; round++) {
            String status = statuses.get(random.nextInt(statuses.size()));
            String mark = random.nextBoolean() ? "**" : "";
            String bullet = random.nextBoolean() ? "- " : "";
            var fields = new ArrayList<>(List.of(
                    bullet + mark + "Status:" + mark + " "
                            + (random.nextBoolean() ? status : "`" + status.toUpperCase(Locale.ROOT) + "`."),
                    bullet + mark + "summary" + mark + ": Mended\n  the sum",
                    bullet + "concerns: slow; untidy;",
                    bullet + "needs: None."));
            Collections.shuffle(fields, random);
            String message = "## RESULT\nstatus: done\nneeds: a key\nLater:\n" + "#".repeat(1 + random.nextInt(3))
                    + " Result\n" + String.join("\n", fields);

            assertThat(SelfReport.of(random.nextBoolean() ? message : message.replace("\n", "\r\n")))
                    .as(message)
                    .isEqualTo(new SelfReport(status, "Mended the sum", null, null, List.of("slow", "untidy"), null));
        }
    }

    @Test
    void withNoBlockNothingIsClaimed() {
        var random = new Random(7);
        var pieces = List.of("status: done", "\n", "RESULT", "*", ":", " ", "```", "é", "-");
        for (int round = 0; round < 500; round++) {
            String message =
                    random.ints(30, 0, pieces.size()).mapToObj(pieces::get).collect(joining());

            assertThat(SelfReport.of(message).status()).as(message).isEqualTo(SelfReport.MISSING);
        }
    }
}
