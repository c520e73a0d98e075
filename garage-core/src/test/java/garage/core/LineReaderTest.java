package garage.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LineReaderTest {
    @Test
    void linesComeWholeHoweverTheBytesArriveAndOneTooLongIsPassedOver() throws IOException {
        var random = new Random(3);
        for (int round = 0; round < 200; round++) {
            var in = new ByteArrayInputStream("one\r\n\nmuch too long\nfits!\nlast".getBytes(UTF_8)) {
                @Override
                public synchronized int read(byte[] into, int offset, int length) {
                    return super.read(into, offset, 1 + random.nextInt(20));
                }
            };
            var lines = new LineReader(in, 5);

            assertThat(lines.next()).asString().isEqualTo("one");
            assertThat(lines.next()).isEmpty();
            assertThatThrownBy(lines::next).isInstanceOf(LineReader.TooLong.class);
            assertThat(lines.next()).asString().isEqualTo("fits!");
            assertThat(lines.next()).asString().isEqualTo("last");
            assertThat(lines.next()).isNull();
        }
    }
}
