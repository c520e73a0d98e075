package garage.core.net;

import java.math.BigInteger;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The addresses that share their first {@code bits} with {@code base}. */
public record AddressRange(InetAddress base, int bits) {
    /** Reads an address with an optional {@code /bits}. Null if the text is something else. */
    public static @Nullable AddressRange parse(String text) {
        String[] parts = text.split("/", 2);
        try {
            var base = InetAddress.ofLiteral(parts[0]);
            int width = 8 * base.getAddress().length;
            int bits = parts.length == 1 ? width : Integer.parseInt(parts[1]);
            return bits < 0 || bits > width ? null : new AddressRange(base, bits);
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    public boolean contains(InetAddress address) {
        int width = 8 * base.getAddress().length;
        return 8 * address.getAddress().length == width
                && new BigInteger(1, base.getAddress())
                                .xor(new BigInteger(1, address.getAddress()))
                                .bitLength()
                        <= width - bits;
    }
}
