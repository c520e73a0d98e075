package garage.core.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Seeded;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every name is answered by the test's own resolver, and no connection is opened. */
class AddressGuardTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1",
                "127.8.9.1",
                "0.0.0.0",
                "10.0.0.1",
                "172.31.255.255",
                "192.168.1.1",
                "169.254.169.254",
                "100.100.100.200",
                "168.63.129.16",
                "224.0.0.1",
                "255.255.255.255",
                "::1",
                "::",
                "::ffff:10.0.0.1",
                "::10.0.0.1",
                "fe80::1",
                "fd00:ec2::254",
                "ff02::1",
                "64:ff9b::a00:1",
                "2002:a00:1::",
                "2001::1"
            })
    void aNameThatResolvesToSomethingPrivateIsRefused(String address) {
        assertThatThrownBy(() -> guard(List.of(), address).check("site.example", 443, Network.PUBLIC, false))
                .hasMessageContaining("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.2.3.4", "172.32.0.1", "100.128.0.1", "223.255.255.254", "2a00::1", "64:ff9b::102:304"})
    void onlyThePublicAddressesOfANameAreUsed(String address) throws IOException {
        var guard = guard(List.of(), "10.0.0.1", address);
        assertThat(guard.check("site.example", 443, Network.PUBLIC, false))
                .containsExactly(InetAddress.ofLiteral(address));
        assertThatThrownBy(() -> guard.check("site.example", 443, Network.PUBLIC, true))
                .isInstanceOf(GarageException.class);
    }

    @ParameterizedTest
    @CsvSource({
        "git.corp,true",
        "GIT.corp:8443,true",
        "*.corp,true",
        "10.1.0.0/16,true",
        "10.1.2.3:8443,true",
        "git.corp:443,false",
        "corp,false",
        "10.2.0.0/16,false",
        "[::1]:8443,false"
    })
    void theOperatorAllowsByNameRangeAndPort(String entry, boolean allowed) {
        var refusal = org.assertj.core.api.Assertions.catchThrowable(
                () -> guard(List.of(entry), "10.1.2.3").check("Git.Corp.", 8443, Network.PUBLIC, false));
        assertThat(refusal == null).isEqualTo(allowed);
    }

    @Test
    void aHostOutsideEitherListIsNotEvenLookedUp() {
        var guard = new AddressGuard(new Network(List.of("*.example")), List.of("other.test"), _ -> {
            throw new AssertionError("looked up");
        });
        assertThatThrownBy(() -> guard.check("other.test", 443, Network.PUBLIC, false))
                .hasMessageContaining("limited to *.example");
        assertThatThrownBy(() ->
                        guard.check("evila.example", 443, new Network(List.of("*.a.example", "a.example")), false))
                .hasMessageContaining("limited to *.a.example");
        assertThatThrownBy(() -> guard.check("a.example", 443, Network.NONE, false))
                .hasMessageContaining("switched off");
    }

    @Test
    void anUpstreamProxyIsHandedOnlyNamesThatLookPublic() throws IOException {
        var guard = new AddressGuard(Network.PUBLIC, List.of("wiki"), host -> {
            throw new UnknownHostException(host);
        });
        assertThat(guard.check("site.example", 443, Network.PUBLIC, true)).isEmpty();
        assertThat(guard.check("wiki", 443, Network.PUBLIC, true)).isEmpty();
        for (String host : List.of("intranet", "db.internal", "a.localhost", "0x7f.1", "127.0.0x1")) {
            assertThatThrownBy(() -> guard.check(host, 80, Network.PUBLIC, true))
                    .as(host)
                    .isInstanceOf(UnknownHostException.class);
        }
    }

    @Test
    void aRangeHoldsExactlyTheAddressesThatShareItsPrefix() {
        Seeded.forAll(2000, random -> {
            var bytes = new byte[Seeded.pick(random, 4, 16)];
            random.nextBytes(bytes);
            int bits = random.nextInt(8 * bytes.length + 1);
            var range = AddressRange.parse(InetAddress.getByAddress(bytes).getHostAddress() + "/" + bits);
            int flipped = random.nextInt(8 * bytes.length);
            bytes[flipped / 8] ^= (byte) (0x80 >> (flipped % 8));
            assertThat(range.contains(InetAddress.getByAddress(bytes))).isEqualTo(flipped >= bits);
        });
    }

    private static AddressGuard guard(List<String> allowed, String... addresses) {
        return new AddressGuard(
                Network.PUBLIC,
                allowed,
                _ -> Stream.of(addresses).map(InetAddress::ofLiteral).toArray(InetAddress[]::new));
    }
}
