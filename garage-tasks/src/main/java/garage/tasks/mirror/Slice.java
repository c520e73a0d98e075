package garage.tasks.mirror;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A stretch of an open file. Closing it leaves the file open, since a request reads its body more than once. */
final class Slice extends InputStream {
    private final FileChannel file;
    private final long end;
    private long position;

    Slice(FileChannel file, long start, long length) {
        this.file = file;
        this.position = start;
        this.end = start + length;
    }

    @Override
    public int read() throws IOException {
        var one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        if (position == end) {
            return -1;
        }
        int count = file.read(ByteBuffer.wrap(into, offset, (int) Math.min(length, end - position)), position);
        if (count < 0) {
            throw new EOFException("The file became shorter");
        }
        position += count;
        return count;
    }
}
