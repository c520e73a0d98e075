package garage.templates.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import garage.core.ErrorCode;
import garage.core.GarageException;
import garage.core.Secret;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.AbstractStringAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Three servers over one folder of repositories: the origin, another that the guard allows, and one that it refuses. */
@Timeout(60)
abstract class CloneFixture {
    static final long ROOMY = 1L << 30;
    static final Duration PATIENT = Duration.ofSeconds(50);

    @TempDir
    Path temp;

    GitServer server;
    GitServer other;
    GitServer forbidden;
    Http http;
    Repo app;

    private int folders;

    interface Attempt {
        void run() throws Exception;
    }

    @BeforeEach
    void start() throws IOException {
        app = repo("app.git");
        server = new GitServer(temp.resolve("served"));
        other = new GitServer(temp.resolve("served"));
        forbidden = new GitServer(temp.resolve("served"));
        var loopback = new InetAddress[] {InetAddress.ofLiteral("127.0.0.1")};
        http = new Http(
                Map.of(), new AddressGuard(Network.PUBLIC, List.of("127.0.0.1:" + other.port()), _ -> loopback));
    }

    @AfterEach
    void stop() {
        http.close();
        List.of(server, other, forbidden).forEach(GitServer::close);
    }

    Repo repo(String name) throws IOException {
        return Repo.init(temp.resolve("served").resolve(name));
    }

    Access access(String token) {
        return new Access(http, http.confinedTo(Network.PUBLIC), true, Secret.ofNullable(token));
    }

    Remote remote(String url) {
        return remote(url, null, null);
    }

    Remote remote(String url, String ref, Integer depth) {
        return new Remote(url, ref, depth, true, access(null));
    }

    /** The URL of {@code app}: local, or by version 0 or 2 of the protocol. */
    String via(String transport) {
        server.version2 = transport.equals("v2");
        return transport.equals("local") ? app.folder().toString() : server.url("app.git");
    }

    Path emptyFolder() throws IOException {
        return Files.createDirectory(temp.resolve("staging" + folders++));
    }

    /** Moves the clone afterwards, so that every test shows that it can be moved. */
    Repo clone(Remote remote) throws Exception {
        Path staging = emptyFolder();
        String commit = Clones.into(staging, remote, ROOMY, PATIENT);
        var clone = new Repo(Files.move(staging, emptyFolder().resolve("moved")));
        assertThat(clone.head()).isEqualTo(commit);
        clone.assertSound();
        return clone;
    }

    AbstractStringAssert<?> failure(Remote remote) {
        return failure(() -> Clones.into(emptyFolder(), remote, ROOMY, PATIENT));
    }

    static AbstractStringAssert<?> failure(Attempt attempt) {
        var failure = catchThrowableOfType(GarageException.class, attempt::run);
        assertThat(failure).isNotNull().hasNoCause();
        assertThat(failure.code()).isEqualTo(ErrorCode.WORKSPACE_ERROR);
        return assertThat(failure.getMessage());
    }
}
