package garage.core.sandbox;

import static java.util.Objects.requireNonNull;

import garage.core.Ids;
import garage.core.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code /etc} that sandboxes see: a copy of the harmless parts of the host's. One mount of a copy starts a
 * sandbox 2 ms sooner than a mount for each part. It is made again after the host's has changed.
 */
final class EtcCopy {
    static final String INIT = "garage-init.pl";
    static final String DIAL = "garage-dial.pl";

    static final String BASH_STARTUP = "garage-startup.sh";

    static final String EMPTY_FILE = "garage-empty";
    static final String EMPTY_DIRECTORY = "garage-empty.d";
    static final String EMPTY_MAVEN_SETTINGS = "garage-empty-settings.xml";

    private static final Path HOST = Path.of("/etc");
    private static final String PARTS =
            "{alternatives,debian_version,fonts,java,java-*,ld.so.cache,ld.so.conf,ld.so.conf.d,"
                    + "localtime,magic,mime.types,os-release,protocols,python3*,services,terminfo,timezone,"
                    + "ImageMagick-*,chromium.d,libreoffice,R,php,matplotlibrc,papersize}";
    private static final List<String> NESTED_PARTS = List.of(
            "ssl/certs",
            "ssl/openssl.cnf",
            "pki/ca-trust/extracted",
            "pki/tls/certs",
            "maven/m2.conf",
            "maven/logging");

    private final Path scratch;
    private final String homePath;
    private long hostVersion;
    private @Nullable Path current;

    /** @param homePath the home directory's path in the sandbox */
    EtcCopy(Path scratch, String homePath) {
        this.homePath = homePath;
        this.scratch = scratch;
    }

    synchronized Path current() throws IOException {
        long version = HOST.toFile().lastModified()
                + HOST.resolve("alternatives").toFile().lastModified();
        if (current == null || version != hostVersion) {
            current = build();
            hostVersion = version;
        }
        return current;
    }

    private Path build() throws IOException {
        var copy = Files.createDirectory(scratch.resolve(Ids.fresh("etc-")));
        try (var parts = Files.newDirectoryStream(HOST, PARTS)) {
            for (Path part : parts) {
                copyPublic(part, copy);
            }
        }
        for (String part : NESTED_PARTS) {
            Files.createDirectories(requireNonNull(copy.resolve(part).getParent()));
            copyPublic(HOST.resolve(part), copy);
        }
        write(copy, "passwd", "agent:x:%d:%d::%s:/bin/bash\n".formatted(Bubblewrap.USER, Bubblewrap.USER, homePath));
        write(copy, "group", "agent:x:%d:\n".formatted(Bubblewrap.USER));
        write(copy, "hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n");
        write(copy, "nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
        write(copy, "gitconfig", "[user]\nname = Garage agent\nemail = agent@garage.invalid\n[safe]\ndirectory = *\n");
        write(copy, BASH_STARTUP, "unset BASH_ENV\nPWD=$GLORP_WORKSPACE\n");
        write(copy, EMPTY_FILE, "");
        write(copy, EMPTY_MAVEN_SETTINGS, "<settings/>\n");
        Files.createDirectory(copy.resolve(EMPTY_DIRECTORY));
        for (String script : List.of(INIT, DIAL)) {
            write(copy, script, Text.resource(EtcCopy.class, script));
        }
        return copy;
    }

    /** Copies only what any user of the host may read. */
    private static void copyPublic(Path from, Path copy) throws IOException {
        if (!Files.exists(from, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        var attributes = Files.readAttributes(from, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (!attributes.permissions().contains(PosixFilePermission.OTHERS_READ)) {
            return;
        }
        Path to = copy.resolve(HOST.relativize(from));
        if (attributes.isDirectory()) {
            Files.createDirectories(to);
            try (var children = Files.newDirectoryStream(from)) {
                for (Path child : children) {
                    copyPublic(child, copy);
                }
            }
        } else {
            Files.copy(from, to, LinkOption.NOFOLLOW_LINKS);
        }
    }

    private static void write(Path copy, String name, String content) throws IOException {
        Files.writeString(copy.resolve(name), content);
    }
}
