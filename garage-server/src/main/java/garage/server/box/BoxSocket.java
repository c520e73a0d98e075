package garage.server.box;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.eclipse.jetty.websocket.api.Callback;
import org.eclipse.jetty.websocket.api.Session;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.jspecify.annotations.Nullable;

/**
 * A client's WebSocket. Frames are gathered piece by piece, so that a large one is not held in memory and one that is
 * too large can be answered without closing the socket. Public for Jetty, which calls it one event at a time.
 */
public final class BoxSocket implements Session.Listener.AutoDemanding {
    private final Box box;
    private volatile @Nullable Session socket;
    private volatile @Nullable Visit visit;
    private Spool frame; // Guarded by this.

    BoxSocket(Box box) {
        this.box = box;
        frame = new Spool(box.scratch());
    }

    @Override
    public void onWebSocketOpen(Session opened) {
        var sender = new Sender(opened, box.scratch());
        socket = opened;
        visit = box.admit(sender);
        Thread.startVirtualThread(sender::pump);
    }

    @Override
    public void onWebSocketPartialText(String piece, boolean last) {
        gather(piece.getBytes(UTF_8), last);
    }

    @Override
    public void onWebSocketPartialBinary(ByteBuffer piece, boolean last, Callback done) {
        var bytes = new byte[piece.remaining()];
        piece.get(bytes);
        gather(bytes, last);
        done.succeed();
    }

    @Override
    public void onWebSocketError(Throwable cause) {
        // Jetty closes the socket next.
    }

    @Override
    public void onWebSocketClose(int status, String reason, Callback done) {
        if (visit != null) {
            visit.leave();
        }
        take().close();
        done.succeed();
    }

    private void gather(byte[] piece, boolean last) {
        try {
            append(piece);
            if (last) {
                requireNonNull(visit).receive(take());
            }
        } catch (IOException e) {
            requireNonNull(socket).close(StatusCode.SERVER_ERROR, "The server cannot write to its disk", Callback.NOOP);
        }
    }

    /** Of a frame that is too large, enough is kept to tell so and to find its id. */
    private synchronized void append(byte[] piece) throws IOException {
        if (frame.size() <= FrameReader.MAX_BYTES) {
            frame.write(piece);
        }
    }

    private synchronized Spool take() {
        var whole = frame;
        frame = new Spool(box.scratch());
        return whole;
    }
}
