package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilesIT {
    @AutoClose
    static final Server server =
            new Server().env("GLORP_GARAGE_MAX_UPLOAD_MB", "400").start();

    final Session session = server.api().session();

    @ParameterizedTest
    @ValueSource(
            strings = {"my notes.txt", "résumé-报告.txt", "100%+more;v=1#?.txt", "%2e%2e", "deep/er/.hidden", "page.html"
            })
    void aFileComesBackUnderItsNameAsAnAttachment(String name) {
        session.upload(name, "old").expect(201);
        session.upload(name, "new\r\n--cu").expect(201);
        String route = session.route(
                "/files/" + URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("%2F", "/"));

        var download = server.api().get(route);

        assertThat(download.text()).isEqualTo("new\r\n--cu");
        assertThat(download.header("content-disposition")).startsWith("attachment; filename=\"");
        assertThat(download.header("content-security-policy")).isEqualTo("sandbox");
        assertThat(listing()).containsExactly(name);
        server.api().delete(route).expect(204);
        server.api().get(route).refused(404, "not_found");
    }

    @Test
    void aFileLargerThanTheServersHeapStreamsBothWays() throws Exception {
        var megabyte = new byte[1 << 20];
        new Random(1).nextBytes(megabyte);

        session.upload(repeated(megabyte, 300)).expect(201);

        var download = Api.CLIENT.send(
                server.api().request(session.route("/files/big.bin")).build(),
                HttpResponse.BodyHandlers.ofInputStream());
        try (var in = download.body()) {
            for (int n = 0; n < 300; n++) {
                assertThat(Arrays.equals(in.readNBytes(megabyte.length), megabyte))
                        .isTrue();
            }
            assertThat(in.read()).isEqualTo(-1);
        }
    }

    @Test
    void aRefusedUploadChangesNothing() throws IOException {
        session.upload("a.txt", "kept", "folder/b.txt", "b").expect(201);

        for (String bad : List.of("../out", "/etc/x", "folder", "a.txt/under", "n".repeat(256))) {
            session.upload("a.txt", "lost", bad, "x").refused(400, "bad_request");
        }
        session.upload(BodyPublishers.ofString(Session.partHeader("a.txt") + "cut short"))
                .refused(400, "bad_request");
        session.upload(BodyPublishers.ofString("--cut--\r\n")).refused(400, "bad_request");
        session.upload(repeated(new byte[1 << 20], 400)).refused(413, "too_large");

        assertThat(session.read("uploads/a.txt")).isEqualTo("kept");
        assertThat(session.file("uploads").toFile().list()).containsExactlyInAnyOrder("a.txt", "folder");
    }

    @Test
    void linksAndPipesLeadNowhere() {
        session.sh("mkdir uploads; echo private > private; cd uploads; ln -s ../private up; ln -s " + server.data()
                + " data; mkfifo pipe");

        server.api().get(session.route("/files/up")).refused(400, "bad_request");
        server.api().get(session.route("/files/data/control.db")).refused(400, "bad_request");
        server.api().get(session.route("/files/..%2Fprivate")).refused(400, "bad_request");
        server.api().get(session.route("/files/pipe")).refused(404, "not_found");
        session.upload("data/planted", "x").refused(400, "bad_request");
        assertThat(listing()).isEmpty();

        server.api().delete(session.route("/files/data")).expect(204);
        assertThat(server.data().resolve("control.db")).exists();
    }

    private List<String> listing() {
        return Json.pluck(session.get("/files").get("files"), "/path");
    }

    private static java.net.http.HttpRequest.BodyPublisher repeated(byte[] piece, int times) {
        return BodyPublishers.concat(
                BodyPublishers.ofString(Session.partHeader("big.bin")),
                BodyPublishers.ofByteArrays(Collections.nCopies(times, piece)),
                BodyPublishers.ofString("\r\n--cut--\r\n"));
    }
}
