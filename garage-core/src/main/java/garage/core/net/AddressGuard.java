package garage.core.net;

import static garage.core.ErrorCode.FORBIDDEN;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which addresses may be reached on behalf of someone untrusted: public ones, and those the operator allows. */
public final class AddressGuard {
    private static final Pattern ENTRY = Pattern.compile("(\\[[^]]+]|[^:]+)(?::(\\d{1,5}))?");
    // After IANA's special-purpose registries. The last IPv4 address is Azure's host agent.
    private static final List<AddressRange> NOT_PUBLIC =
            ranges("0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24"
                    + " 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3"
                    + " 168.63.129.16 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16");
    private static final AddressRange NAT64 = ranges("64:ff9b::/96").getFirst();
    /** Names that only a local resolver knows, and numbers that some resolvers read as addresses. */
    private static final Pattern LOCAL_NAME =
            Pattern.compile("[^.]*|.*\\.(local|localhost|localdomain|internal|lan|home\\.arpa|\\d+|0x\\p{XDigit}*)");

    public interface Resolver {
        InetAddress[] resolve(String host) throws UnknownHostException;
    }

    /** @param port 0 for any */
    private record Allowed(Network names, @Nullable AddressRange range, int port) {}

    private final Network ceiling;
    private final List<Allowed> allowed;
    private final Resolver resolver;

    /**
     * @param ceiling what no template can go beyond
     * @param privateHosts names, addresses and ranges, each with an optional port
     */
    public AddressGuard(Network ceiling, List<String> privateHosts, Resolver resolver) {
        this.ceiling = ceiling;
        this.allowed = privateHosts.stream().map(AddressGuard::entry).toList();
        this.resolver = resolver;
    }

    /** Without holding a virtual thread's carrier. */
    public static InetAddress[] systemResolver(String host) throws UnknownHostException {
        try {
            return Threads.PLATFORM.submit(() -> InetAddress.getAllByName(host)).get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException e) {
            // Reported below.
        }
        throw new UnknownHostException(host + " does not resolve");
    }

    /**
     * The addresses that may be connected to.
     *
     * @param proxied whether an upstream proxy will connect. It may know names that this machine does not, and for such a
     *     name the list is empty.
     */
    List<InetAddress> check(String name, int port, Network network, boolean proxied) throws UnknownHostException {
        String host = Network.canonical(name);
        for (var limit : List.of(network, ceiling)) {
            if (!limit.allows(host)) {
                throw new GarageException(FORBIDDEN, host + " is refused: the network here is " + limit.describe());
            }
        }
        var onPort = allowed.stream()
                .filter(entry -> entry.port() == 0 || entry.port() == port)
                .toList();
        boolean byName = onPort.stream().anyMatch(entry -> entry.names().allows(host));
        InetAddress[] found;
        try {
            found = resolver.resolve(host);
        } catch (UnknownHostException e) {
            if (proxied && (byName || !LOCAL_NAME.matcher(host).matches())) {
                return List.of();
            }
            throw e;
        }
        var passed = Stream.of(found)
                .filter(address -> byName
                        || isPublic(address)
                        || onPort.stream()
                                .anyMatch(entry ->
                                        entry.range() != null && entry.range().contains(address)))
                .toList();
        // A proxy picks the address itself, so then all must pass.
        if (passed.isEmpty() || (proxied && passed.size() < found.length)) {
            throw new GarageException(
                    FORBIDDEN,
                    host
                            + " is refused: it is a loopback, private or link-local address. The operator can allow it in GLORP_GARAGE_ALLOW_PRIVATE_HOSTS");
        }
        return passed;
    }

    /** Whether the operator has opened this loopback name or address, on whichever port. */
    boolean opens(String host) {
        var literal = AddressRange.parse(host);
        return allowed.stream()
                .anyMatch(entry -> entry.names().allows(host)
                        || (literal != null
                                && entry.range() != null
                                && entry.range().contains(literal.base())));
    }

    /** This machine's own public addresses are not: they lead to every service that listens on all of them. */
    private static boolean isPublic(InetAddress address) {
        try {
            return NAT64.contains(address)
                    ? isPublic(InetAddress.getByAddress(Arrays.copyOfRange(address.getAddress(), 12, 16)))
                    : NOT_PUBLIC.stream().noneMatch(range -> range.contains(address))
                            && NetworkInterface.getByInetAddress(address) == null;
        } catch (IOException e) {
            return false;
        }
    }

    private static Allowed entry(String text) {
        var parts = ENTRY.matcher(text);
        String host = Network.canonical(parts.matches() ? parts.group(1) : text);
        int port = parts.matches() && parts.group(2) != null ? Integer.parseInt(parts.group(2)) : 0;
        var range = AddressRange.parse(host);
        if (range == null && !host.matches("(\\*\\.)?[\\w.-]+")) {
            throw GarageException.invalid(
                    "allowPrivateHosts must hold names, addresses or ranges such as git.corp:8443 or 10.1.0.0/16, not "
                            + text);
        }
        return new Allowed(range == null ? new Network(List.of(host)) : Network.NONE, range, port);
    }

    private static List<AddressRange> ranges(String text) {
        return Stream.of(text.split(" ", -1))
                .map(range -> requireNonNull(AddressRange.parse(range)))
                .toList();
    }
}
