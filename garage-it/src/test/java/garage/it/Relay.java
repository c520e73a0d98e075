package garage.it;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/** A Unix socket that leads to a server's port, whichever that is at the time. */
final class Relay implements AutoCloseable {
    private final ServerSocketChannel listener = Wait.on(() -> ServerSocketChannel.open(StandardProtocolFamily.UNIX));
    private final Server server;
    private volatile boolean blocked;

    Relay(Path socket, Server server) {
        this.server = server;
        Wait.on(() -> listener.bind(UnixDomainSocketAddress.of(socket), 128));
        Thread.startVirtualThread(this::accept);
    }

    /** While it is, each new connection is closed at once. */
    void block(boolean now) {
        blocked = now;
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void accept() {
        try {
            while (true) {
                var caller = listener.accept();
                Thread.startVirtualThread(() -> join(caller));
            }
        } catch (IOException _) {
            // It has been closed.
        }
    }

    private void join(SocketChannel caller) {
        var address = new InetSocketAddress(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort());
        try (caller;
                var target = SocketChannel.open()) {
            if (!blocked && target.connect(address)) {
                Thread.startVirtualThread(() -> copy(caller, target));
                copy(target, caller);
            }
        } catch (IOException _) {
            // The server is down, which the caller learns from the closed connection.
        }
    }

    private static void copy(SocketChannel from, SocketChannel to) {
        try (from;
                to) {
            for (var buffer = ByteBuffer.allocate(64 * 1024); from.read(buffer) >= 0; buffer.clear()) {
                for (buffer.flip(); buffer.hasRemaining(); ) {
                    to.write(buffer);
                }
            }
        } catch (IOException _) {
            // One end has gone, and now both have.
        }
    }
}
