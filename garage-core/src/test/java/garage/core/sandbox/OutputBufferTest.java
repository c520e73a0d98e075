package garage.core.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Seeded;
import org.junit.jupiter.api.Test;

class OutputBufferTest {
    @Test
    void howeverItArrivesBothEndsAreKeptAndTheRestIsCounted() {
        Seeded.forAll(100, random -> {
            var buffer = new OutputBuffer();
            var all = new StringBuilder();
            for (int pieces = random.nextInt(12); pieces > 0; pieces--) {
                String piece =
                        String.valueOf((char) ('a' + pieces)).repeat(random.nextInt(Seeded.pick(random, 10, 65_536)));
                all.append(piece);
                buffer.append(piece.getBytes(UTF_8), piece.length());
            }
            int dropped = all.length() - OutputBuffer.HEAD - OutputBuffer.TAIL;
            if (dropped > 0) {
                all.replace(OutputBuffer.HEAD, OutputBuffer.HEAD + dropped, "\n[… " + dropped + " bytes left out …]\n");
            }
            assertThat(buffer.text()).isEqualTo(all.toString());
        });
    }
}
