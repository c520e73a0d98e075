package garage.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.javalin.http.Context;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;

/** Identifies the local user at the other end of a loopback connection, from the kernel's tables of TCP sockets. */
final class PeerUser {
    /** The kernel lists a table in pages, and can skip a row if sockets close between two of them. */
    private static final int MAX_ATTEMPTS = 3;

    private static final int UID_COLUMN = 7;
    private static final int INODE_COLUMN = 9;

    private PeerUser() {}

    /** False if the user cannot be determined. The tables are read once for each connection. */
    static boolean isServerUser(Context context) {
        var connection =
                ServletContextRequest.getServletContextRequest(context.req()).getConnectionMetaData();
        if (connection.getAttribute(PeerUser.class.getName()) instanceof Boolean cached) {
            return cached;
        }
        boolean isSame = connection.getRemoteSocketAddress() instanceof InetSocketAddress client
                && connection.getLocalSocketAddress() instanceof InetSocketAddress server
                && findUid(client, server)
                        .filter(uid -> uid.equals(readOwnUid()))
                        .isPresent();
        connection.setAttribute(PeerUser.class.getName(), isSame);
        return isSame;
    }

    /** Returns the owner of the socket that is bound to {@code client} and connected to {@code server}. */
    static Optional<String> findUid(InetSocketAddress client, InetSocketAddress server) {
        Optional<String> uid = Optional.empty();
        for (int attempt = 0; attempt < MAX_ATTEMPTS && uid.isEmpty(); attempt++) {
            uid = searchTable("tcp", 4, client, server).or(() -> searchTable("tcp6", 16, client, server));
        }
        return uid;
    }

    private static Optional<String> searchTable(
            String table, int addressLength, InetSocketAddress client, InetSocketAddress server) {
        if (client.getAddress().getAddress().length > addressLength) {
            return Optional.empty();
        }
        String endpoints =
                ": " + formatEndpoint(client, addressLength) + " " + formatEndpoint(server, addressLength) + " ";
        try (var rows = Files.lines(Path.of("/proc/self/net", table), ISO_8859_1)) {
            return rows.filter(row -> row.contains(endpoints))
                    .map(row -> row.strip().split(" +", -1))
                    // A socket that its process has closed has no inode, and is listed with uid 0.
                    .filter(columns -> !columns[INODE_COLUMN].equals("0"))
                    .map(columns -> columns[UID_COLUMN])
                    .findFirst();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** The table has each 32-bit word of an address in the host's byte order. In tcp6, an IPv4 address is mapped. */
    private static String formatEndpoint(InetSocketAddress endpoint, int addressLength) {
        byte[] address = endpoint.getAddress().getAddress();
        var words = ByteBuffer.allocate(addressLength).order(ByteOrder.nativeOrder());
        if (address.length < addressLength) {
            words.position(10).putShort((short) -1);
        }
        words.put(address).flip();
        var text = new StringBuilder();
        while (words.hasRemaining()) {
            text.append("%08X".formatted(words.getInt()));
        }
        return text + ":%04X".formatted(endpoint.getPort());
    }

    /** The effective user id, which also owns the sockets that this process opens. */
    private static String readOwnUid() {
        try (var lines = Files.lines(Path.of("/proc/self/status"), ISO_8859_1)) {
            return lines.filter(line -> line.startsWith("Uid:"))
                    .map(line -> line.split("\t", -1)[2])
                    .findFirst()
                    .orElse("");
        } catch (IOException e) {
            return "";
        }
    }
}
