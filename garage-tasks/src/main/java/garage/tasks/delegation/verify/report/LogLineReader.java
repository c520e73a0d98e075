package garage.tasks.delegation.verify.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;

/** Splits a log at LF, CRLF and CR, and removes terminal escape sequences, byte order marks and trailing white space. */
final class LogLineReader {
    /** The remainder of a longer line is discarded. */
    static final int MAX_LINE_BYTES = 4096;

    private static final byte ESCAPE = 0x1b;
    private static final byte BELL = 0x07;

    private enum State {
        TEXT,
        ESCAPE_SEQUENCE,
        CONTROL_SEQUENCE,
        OPERATING_SYSTEM_COMMAND
    }

    private final Consumer<String> consumer;
    private final byte[] line = new byte[MAX_LINE_BYTES];
    private int length;
    private State state = State.TEXT;
    private boolean afterCarriageReturn;

    private LogLineReader(Consumer<String> consumer) {
        this.consumer = consumer;
    }

    static void readLines(InputStream log, Consumer<String> consumer) throws IOException {
        var reader = new LogLineReader(consumer);
        var buffer = new byte[16 * 1024];
        for (int count = log.read(buffer); count >= 0; count = log.read(buffer)) {
            for (int index = 0; index < count; index++) {
                reader.acceptByte(buffer[index]);
            }
        }
        if (reader.length > 0) {
            reader.emitLine();
        }
    }

    private void acceptByte(byte value) {
        if (value == '\n' || value == '\r') {
            if (!afterCarriageReturn) {
                emitLine();
            }
            afterCarriageReturn = value == '\r';
            return;
        }
        afterCarriageReturn = false;
        if (value == ESCAPE) {
            state = State.ESCAPE_SEQUENCE;
            return;
        }
        state = switch (state) {
            case TEXT -> {
                if (length < line.length) {
                    line[length++] = value;
                }
                yield State.TEXT;
            }
            case ESCAPE_SEQUENCE ->
                switch (value) {
                    case '[' -> State.CONTROL_SEQUENCE;
                    case ']' -> State.OPERATING_SYSTEM_COMMAND;
                    default -> value >= ' ' && value <= '/' ? State.ESCAPE_SEQUENCE : State.TEXT;
                };
            case CONTROL_SEQUENCE -> value >= '@' ? State.TEXT : State.CONTROL_SEQUENCE;
            case OPERATING_SYSTEM_COMMAND -> value == BELL ? State.TEXT : State.OPERATING_SYSTEM_COMMAND;
        };
    }

    private void emitLine() {
        String text = new String(line, 0, length, UTF_8);
        length = 0;
        state = State.TEXT;
        consumer.accept(text.replace("\uFEFF", "").stripTrailing());
    }
}
