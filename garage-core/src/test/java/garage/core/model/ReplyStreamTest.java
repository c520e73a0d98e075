package garage.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplyStreamTest {
    private static final Duration IDLE_TIMEOUT = Duration.ofMillis(300);

    /** The message shows which of the two timeouts ended the stream. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MESSAGES  | data: {"type":"ping"}~~          | only keep-alives for 1800 ms
            RESPONSES | data: {"type":"keepalive"}~~     | only keep-alives for 1800 ms
            CHAT      | : comment~                       | only keep-alives for 1800 ms
            CHAT      | data: {"choices":[{"delta":{}}]}~~ | only keep-alives for 1800 ms
            CHAT      | x                                | no complete event for 300 ms
            """)
    void keepAlivesResetOnlyIdleTimeout(Model.Format format, String frame, String expectedMessage) {
        byte[] bytes = frame.replace('~', '\n').getBytes(UTF_8);
        var endlessBody = new InputStream() {
            @Override
            public int read() {
                throw new UnsupportedOperationException();
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
                LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
                System.arraycopy(bytes, 0, buffer, offset, bytes.length);
                return bytes.length;
            }
        };
        var reader = WireFormat.of(format).reader(new ModelInfo("p", "m", 1), _ -> {});
        var stream = new ReplyStream(endlessBody, IDLE_TIMEOUT, reader, _ -> {});

        assertThatThrownBy(() -> stream.readEvents(_ -> {}, reader::accept))
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessage(expectedMessage);
    }
}
