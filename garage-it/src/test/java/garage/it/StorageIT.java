package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** How the routes drive the mirror. The mirror's own tests run against a real S3 server. */
class StorageIT {
    final Map<String, String> objects = new ConcurrentHashMap<>();
    final List<String> listedPrefixes = new CopyOnWriteArrayList<>();
    volatile boolean up = true;

    @AutoClose
    final MockServer bucket = new MockServer(this::serve);

    @AutoClose
    final Server server = new Server().start();

    @Test
    void aTasksResultIsMirroredEvenAcrossACrashAndItsInputsAreNot() {
        var admin = server.admin();
        admin.put("/storage", "enabled", true, "endpoint", bucket.url()).refused(400, "bad_request");
        assertThat(admin.get("/storage").expect(200).at("/storage/endpoint").isNull())
                .isTrue();
        admin.put(
                        "/storage",
                        "enabled",
                        true,
                        "endpoint",
                        bucket.url(),
                        "bucket",
                        "files",
                        "access_key_id",
                        "id",
                        "secret_access_key",
                        "bucket-secret")
                .expect(200);
        up = false;
        var task = admin.tenant("acme")
                .task("blank", Task.write("inputs/b.txt", "b"), Task.write("a.txt", "made"), Task.deliver("a.txt"));
        task.reaches("completed");
        assertThat(task.get("/files").at("/remote/error").isString()).isTrue();
        server.crash();
        assertThat(server.filesHolding("bucket-secret")).isEmpty();
        up = true;
        server.start();

        String key = "/files/ns_acme/" + task.id() + "/a.txt";
        Wait.until("the push", () -> objects.containsKey(key));
        assertThat(objects)
                .hasSize(1)
                .hasEntrySatisfying(key, content -> assertThat(content).contains("made"));
        task.api().delete(task.route("/files/a.txt")).expect(204);
        Wait.until("the deletion", objects::isEmpty);
    }

    @Test
    void aNamespaceThatReusesAnIdHasObjectKeysOfItsOwn() {
        var admin = server.admin();
        admin.put(
                        "/storage",
                        "enabled",
                        true,
                        "endpoint",
                        bucket.url(),
                        "bucket",
                        "files",
                        "access_key_id",
                        "id",
                        "secret_access_key",
                        "secret")
                .expect(200);
        admin.post("/namespaces", "name", "acme").expect(201);
        admin.with("X-Glorp-Namespace", "ns_acme")
                .session("sessionId", "main")
                .upload("a.txt", "former")
                .expect(201);
        Wait.until("the first push", () -> objects.size() == 1);
        admin.delete("/namespaces/ns_acme?data=true").expect(200);

        var session = admin.tenant("acme").session("sessionId", "main");
        session.get("/files?pull=1");
        session.upload("a.txt", "current").expect(201);

        Wait.until("the second push", () -> objects.size() == 2);
        assertThat(objects.get("/files/ns_acme/main/a.txt")).contains("former");
        assertThat(objects.keySet()).anyMatch(key -> key.matches("/files/ns_acme\\.\\d+/main/a.txt"));
        assertThat(listedPrefixes).isNotEmpty().allMatch(query -> query.contains("prefix=ns_acme."));
    }

    private void serve(HttpExchange exchange) throws IOException {
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        if (up && exchange.getRequestMethod().equals("PUT")) {
            objects.put(exchange.getRequestURI().getPath(), body);
        } else if (up && exchange.getRequestMethod().equals("DELETE")) {
            objects.remove(exchange.getRequestURI().getPath());
        } else if (exchange.getRequestMethod().equals("GET")) {
            listedPrefixes.add(exchange.getRequestURI().getQuery());
        }
        MockServer.reply(
                exchange,
                up ? 200 : 403,
                "application/xml",
                up && exchange.getRequestMethod().equals("GET") ? "<ListBucketResult/>" : "");
    }
}
