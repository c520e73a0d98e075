package garage.it;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The jar's classes, recorded once by whichever fork comes first. It halves each of the tests' hundreds of starts. */
final class ClassArchive {
    static final Path FILE = Wait.on(ClassArchive::make);

    private ClassArchive() {}

    /** The command that runs the jar. */
    static List<String> program() {
        return program("-XX:SharedArchiveFile=" + FILE);
    }

    private static List<String> program(String archive) {
        return new ArrayList<>(List.of(
                Server.JAVA,
                archive,
                "-Xlog:cds*=off,aot*=off",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-jar",
                Server.JAR.toString()));
    }

    private static Path make() throws IOException {
        Path file = Server.PROJECT.resolve(
                "garage-it/target/" + Files.getLastModifiedTime(Server.JAR).toMillis() + ".jsa");
        try (var lock = FileChannel.open(file.resolveSibling("jsa.lock"), CREATE, WRITE);
                var _ = lock.lock()) {
            if (!Files.exists(file)) {
                var rehearsal = program("-XX:ArchiveClassesAtExit=" + file);
                rehearsal.add("rehearse");
                var exit = Server.run(new ProcessBuilder(rehearsal));
                assertThat(exit.code()).as(exit::err).isZero();
            }
        }
        return file;
    }
}
