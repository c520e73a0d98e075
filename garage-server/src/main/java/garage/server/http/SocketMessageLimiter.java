package garage.server.http;

import garage.core.resource.MemoryAccount;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.api.Session;
import org.eclipse.jetty.websocket.api.StatusCode;
import org.eclipse.jetty.websocket.common.WebSocketSession;
import org.eclipse.jetty.websocket.core.Frame;
import org.eclipse.jetty.websocket.core.IncomingFrames;
import org.eclipse.jetty.websocket.core.WebSocketCoreSession;
import org.eclipse.jetty.websocket.core.exception.CloseException;

/**
 * Counts a WebSocket message against its namespace's memory while Jetty assembles it, and closes the socket if it does
 * not fit. Jetty delivers a socket's frames one at a time, split at 64 KiB.
 */
final class SocketMessageLimiter implements IncomingFrames {
    private static final long MAX_UNRESERVED_BYTES = 64 * 1024;

    /** Jetty assembles a message in a {@link StringBuilder}, which may have twice the capacity at two bytes a character. */
    private static final int HEAP_BYTES_PER_MESSAGE_BYTE = 4;

    private final IncomingFrames next;
    private final MemoryAccount.Reservation reservation;
    private long messageBytes;

    private SocketMessageLimiter(IncomingFrames next, MemoryAccount.Reservation reservation) {
        this.next = next;
        this.reservation = reservation;
    }

    /**
     * Must be called before the first frame is read, on a socket without extensions.
     *
     * @param reservation to be closed with the socket
     */
    static void install(Session socket, MemoryAccount.Reservation reservation) {
        var coreSession = (WebSocketCoreSession) ((WebSocketSession) socket).getCoreSession();
        var stack = coreSession.getExtensionStack();
        stack.initialize(
                new SocketMessageLimiter(stack.getNextIncoming(), reservation), stack.getNextOutgoing(), coreSession);
    }

    @Override
    public void onFrame(Frame frame, Callback callback) {
        if (frame.isDataFrame()) {
            messageBytes = frame.isFin() ? 0 : messageBytes + frame.getPayloadLength();
            long heapBytes = messageBytes > MAX_UNRESERVED_BYTES ? HEAP_BYTES_PER_MESSAGE_BYTE * messageBytes : 0;
            if (!reservation.tryResize(heapBytes)) {
                callback.failed(new CloseException(
                        StatusCode.TRY_AGAIN_LATER, "This namespace is short of memory for a message of this size"));
                return;
            }
        }
        next.onFrame(frame, callback);
    }
}
