package garage.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Secret;
import garage.core.store.DataDirectory;
import garage.core.store.MasterKey;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdminLoginTest {
    private static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");

    @TempDir
    Path folder;

    @Test
    void aTokenEndsWithItsTimeItsPasswordOrAnyChangeToIt() {
        String token =
                login("secret", Duration.ZERO).login("ada", "secret", "here").token();

        var sameServer = login("secret", Duration.ofHours(11));
        assertThat(sameServer.verify(token)).map(Principal::name).contains("ada");
        assertThat(login("secret", Duration.ofHours(12)).verify(token)).isEmpty();
        assertThat(login("changed", Duration.ZERO).verify(token)).isEmpty();
        for (int at = 0; at < token.length(); at++) {
            assertThat(sameServer.verify(new StringBuilder(token)
                            .replace(at, at + 1, token.charAt(at) == 'A' ? "B" : "A")
                            .toString()))
                    .isEmpty();
        }
    }

    @Test
    void guessesAreThrottledByAddressForAMinute() {
        var throttle = new LoginThrottle();
        IntStream.range(0, 5).forEach(_ -> throttle.attempt("guesser", NOW, () -> false));

        assertThatThrownBy(() -> throttle.attempt("guesser", NOW.plusSeconds(59), () -> true))
                .hasMessageContaining("Too many");
        assertThat(throttle.attempt("other", NOW, () -> true)).isTrue();
        assertThat(throttle.attempt("guesser", NOW.plusSeconds(60), () -> true)).isTrue();
    }

    private AdminLogin login(String password, Duration later) {
        try (var data = new DataDirectory(folder)) {
            return new AdminLogin(
                    new AdminLogin.Account("ada", Secret.of(password), null),
                    MasterKey.of(data),
                    Clock.fixed(NOW.plus(later), ZoneOffset.UTC));
        }
    }
}
