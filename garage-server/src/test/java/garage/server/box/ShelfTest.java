package garage.server.box;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShelfTest {
    @TempDir
    Path folder;

    @Test
    void aFileOutlastsARestartUntilItHasExpiredAndIsSwept() throws IOException {
        var now = new AtomicReference<>(Instant.EPOCH);
        var clock = ((InstantSource) now::get).withZone(ZoneOffset.UTC);
        Path path = folder.resolve("shelf");
        var first = new Shelf(path, clock);
        String brief;
        String lasting;
        try (var file = FileChannel.open(Files.writeString(folder.resolve("a"), "abc"))) {
            brief = first.put(file, 3, "a", "text/plain", Duration.ofMinutes(1));
            lasting = first.put(file, 3, "a", "text/plain", Duration.ofHours(1));
            assertThatThrownBy(() -> first.put(file, 4, "a", "text/plain", Duration.ofHours(1)))
                    .hasMessageContaining("shorter");
        }
        Files.writeString(path.resolve("half-written"), "");

        var shelf = new Shelf(path, clock);
        now.set(Instant.EPOCH.plusSeconds(60));
        assertThat(shelf.label(brief).map(shelf::hasExpired)).contains(true);
        shelf.sweep();

        assertThat(path.toFile().list()).containsExactlyInAnyOrder(lasting, lasting + ".json");
        assertThat(path.resolve(lasting)).hasContent("abc");
        assertThat(shelf.label("../shelf/" + lasting)).isEmpty();
    }
}
