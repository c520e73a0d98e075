package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.JsonInput;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LfsTest extends CloneFixture {
    private static final String TRACKED = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
    private static final String CONTENT = "a large file";

    private String oid;
    private String pointer;

    @BeforeEach
    void commitAPointer() throws Exception {
        oid = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(CONTENT.getBytes(UTF_8)));
        pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:" + oid + "\nsize " + CONTENT.length() + "\n";
        app.commit(
                ".gitattributes", TRACKED, "it's.bin", pointer, "plain.bin", "not a pointer", "example.txt", pointer);
    }

    @Test
    void fillsInFilesInSubmodulesToo() throws Exception {
        app.submodule("lib", "lib", "../lib.git", repo("lib.git").commit(".gitattributes", TRACKED, "b.bin", pointer));
        server.login = "x-access-token:token";
        offer("app.git", server, CONTENT, Map.of());
        offer(
                "lib.git",
                other,
                CONTENT,
                Map.of("Authorization", "Basic " + Base64.getEncoder().encodeToString("cdn:".getBytes(UTF_8))));

        var clone = clone(new Remote(via("v2"), null, null, true, access("token")));

        assertThat(List.of(clone.read("it's.bin"), clone.read("lib/b.bin"))).containsOnly(CONTENT);
        assertThat(clone.read("plain.bin")).isEqualTo("not a pointer");
        assertThat(clone.read("example.txt")).isEqualTo(pointer);
        assertThat(other.seen).containsExactly(new GitServer.Seen("/object", "cdn:"));
        Files.writeString(clone.folder().resolve("it's.bin"), "a LARGE file");
        assertThat(clone.git("status", "--porcelain")).isEqualTo("M it's.bin");
    }

    @Test
    void usesTheServerThatTheRepositoryNames() throws Exception {
        app.commit(".lfsconfig", "[lfs]\nurl = " + forbidden.url("store"));

        failure(remote(via("v2"))).contains("is refused");
        assertThat(forbidden.seen).isEmpty();
    }

    @Test
    void failsRatherThanLeaveAPointer() throws Exception {
        var remote = remote(via("v2"));

        failure(remote).contains("LFS server was not found");
        answer("app.git", Map.of("oid", oid, "error", Map.of("code", 404, "message", "Over quota")));
        failure(remote).contains("LFS file it's.bin", "Over quota");
        answer("app.git", "nonsense");
        failure(remote).contains("malformed");
        for (String wrong : List.of("a wrong file", "a large", CONTENT + " and more")) {
            offer("app.git", server, wrong, Map.of());
            failure(remote).contains("LFS file it's.bin", "does not match");
        }
        offer("app.git", forbidden, CONTENT, Map.of());
        failure(remote).contains("LFS file it's.bin", "is refused");
        assertThat(forbidden.seen).isEmpty();
        app.commit("it's.bin", pointer.replace("size ", "size 999999999"));
        failure(remote).contains("too large");
    }

    @Test
    void copiesFromALocalStore() throws Exception {
        failure(remote(via("local"))).contains("LFS file it's.bin", "not found");
        Path folder = app.folder().resolve(".git/lfs/objects", oid.substring(0, 2), oid.substring(2, 4));
        Files.writeString(Files.createDirectories(folder).resolve(oid), CONTENT);

        assertThat(clone(remote(via("local"))).read("it's.bin")).isEqualTo(CONTENT);
    }

    private void offer(String repository, GitServer store, String content, Map<String, String> headers) {
        store.route(
                "object", exchange -> GitServer.reply(exchange, "application/octet-stream", content.getBytes(UTF_8)));
        answer(
                repository,
                Map.of(
                        "oid",
                        oid,
                        "actions",
                        Map.of("download", Map.of("href", store.url("object"), "header", headers))));
    }

    private void answer(String repository, Object item) {
        server.route(repository + "/info/lfs/objects/batch", exchange -> {
            var asked = JsonInput.object(exchange.getRequestBody().readAllBytes());
            assertThat(asked.at("/operation").asString()).isEqualTo("download");
            assertThat(asked.at("/objects/0/oid").asString()).isEqualTo(oid);
            GitServer.reply(exchange, "application/vnd.git-lfs+json", Json.bytes(Map.of("objects", List.of(item))));
        });
    }
}
