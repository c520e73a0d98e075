package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Seeded;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ServerSentEventsTest {
    @Test
    void eventsSurviveAnyLineEndingCommentAndSplit() {
        Seeded.forAll(500, random -> {
            var sent = Stream.generate(() -> "{" + Seeded.text(random, 9, "é", "😀", ":", " ", "data:", "\n") + "}")
                    .limit(random.nextInt(9))
                    .toList();
            String end = Seeded.pick(random, "\n", "\r\n", "\r");
            String stream = sent.stream()
                    .map(data -> Seeded.text(random, 2, ": ping" + end + end, "data:" + end + end, end)
                            + Seeded.pick(random, "", "event: x" + end)
                            + Seeded.pick(random, "data:", "data: ")
                            + data.replace("\n", end + "data: ")
                            + end
                            + end)
                    .collect(joining());
            var pieces = new ByteArrayInputStream(stream.getBytes(UTF_8)) {
                @Override
                public synchronized int read(byte[] buffer, int offset, int length) {
                    return super.read(buffer, offset, Math.min(length, 1 + random.nextInt(3)));
                }
            };
            assertThat(read(pieces, 1 << 20))
                    .filteredOn(data -> !data.isEmpty())
                    .containsExactlyElementsOf(sent);
        });
    }

    @Test
    void theLimitIsForOneEventHoweverItIsSplitIntoLines() throws IOException {
        String line = "data: " + "x".repeat(1000) + "\n";

        assertThat(read(bytes((line + "\n").repeat(3000)), 1 << 20)).hasSize(3000);
        for (String tooLong : List.of(line.repeat(3000), line.strip().repeat(3000))) {
            assertThatThrownBy(() -> read(bytes(tooLong), 1 << 20)).hasMessage("it sent a message of more than 1 MiB");
        }
    }

    private static InputStream bytes(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }

    private static List<String> read(InputStream stream, int limit) throws IOException {
        var events = new ServerSentEvents(stream, limit);
        var received = new ArrayList<String>();
        for (String data = events.next(); data != null; data = events.next()) {
            received.add(data);
        }
        return received;
    }
}
