package garage.auth;

import static garage.core.ErrorCode.UNAVAILABLE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import garage.core.GarageException;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A counter in memory shared by all processes, through which the command line tells a running server of a change. */
final class ChangeStamp {
    private static final VarHandle LONG = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private final ByteBuffer shared;

    ChangeStamp(Path file) {
        try (var channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            shared = channel.map(FileChannel.MapMode.READ_WRITE, 0, Long.BYTES);
        } catch (IOException e) {
            throw new GarageException(UNAVAILABLE, "Cannot open " + file + " (" + e + ")");
        }
    }

    long value() {
        return (long) LONG.getVolatile(shared, 0);
    }

    void advance() {
        long _ = (long) LONG.getAndAdd(shared, 0, 1L);
    }
}
