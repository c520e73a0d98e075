package garage.it;

import static garage.it.Step.call;
import static garage.it.Step.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WebhooksIT {
    record Post(String path, HttpHeaders headers, String body) {
        String status() {
            return Json.MAPPER.readTree(body).get("status").asString();
        }

        void verify(String secret) throws Exception {
            new Webhook(secret).verify(body, headers);
        }
    }

    final List<Post> posts = new CopyOnWriteArrayList<>();
    final CountDownLatch never = new CountDownLatch(1);
    volatile int status = 200;

    @AutoClose
    final MockServer receiver = new MockServer(this::receive);

    @AutoClose
    final Server server = new Server()
            .env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1:" + receiver.port())
            .template("broken", "{\"steps\": [{\"type\": \"shell\", \"command\": \"false\"}]}")
            .start();

    final Api admin = server.admin();
    final Api api = admin.tenant("acme");

    @Test
    void theStandardsOwnLibraryAcceptsTheSignatures() throws Exception {
        String first = api.get("/webhook-secret").expect(200).get("secret").asString();
        var task = submit("blank", "/hook", say("Grüße 😀"));
        awaitPosts(1);
        String second = api.post("/webhook-secret").expect(200).get("secret").asString();
        submit("broken", "/hook");
        awaitPosts(2);

        posts.getFirst().verify(first);
        posts.getLast().verify(first);
        posts.getLast().verify(second);
        assertThatThrownBy(() -> posts.getLast()
                        .verify(admin.get("/webhook-secret")
                                .expect(200)
                                .get("secret")
                                .asString()))
                .isInstanceOf(WebhookVerificationException.class);
        assertThat(Json.MAPPER.readTree(posts.getFirst().body())).isEqualTo(task.get(""));
        assertThat(posts.getLast().status()).isEqualTo("failed");
        assertThat(server.filesHolding(second.substring(6))).isEmpty();
        assertThat(api.post(
                                "/tasks",
                                "type",
                                "blank",
                                "input",
                                Json.of("prompt", "p"),
                                "callback_url",
                                server.model().url())
                        .refused(400, "bad_request"))
                .contains("`callback_url`");
    }

    @Test
    void refusedOnesAreRetriedInOrderAcrossACrashWithNoRequestMade() {
        status = 503;
        var task = submit("blank", "/hook", call("ask_text", "question", "Name?"));
        task.answer("Ada");
        task.reaches("completed");
        Wait.until(
                "two attempts",
                () -> task.get("/deliveries").at("/deliveries/0/attempts").size() >= 2);
        server.crash();
        assertThat(posts).extracting(Post::status).containsOnly("needs_input");
        status = 200;
        server.start();

        Wait.until("the last", () -> posts.getLast().status().equals("completed"));
        Wait.until(
                "the history",
                () -> Json.pluck(task.get("/deliveries").get("deliveries"), "/state")
                        .equals(List.of("delivered", "delivered")));
        var history = task.get("/deliveries").get("deliveries");
        assertThat(Json.pluck(history.at("/0/attempts"), "/status_code"))
                .startsWith("503", "503")
                .endsWith("200");
        assertThat(posts.stream()
                        .map(post -> post.headers().firstValue("webhook-id").orElseThrow())
                        .distinct())
                .isEqualTo(Json.pluck(history, "/id"));
    }

    @Test
    void aReceiverThatHangsHoldsUpNoOtherAndOneThatIsGoneIsGivenUp() {
        var stuck =
                IntStream.range(0, 40).mapToObj(_ -> submit("blank", "/hang")).toList();
        stuck.forEach(task -> task.reaches("completed"));
        awaitPosts(32);
        status = 410;
        var other = submit("blank", "/hook");

        Wait.until(
                "its webhook",
                () -> other.get("/deliveries")
                        .at("/deliveries/0/state")
                        .asString("")
                        .equals("failed"));
        assertThat(stuck.getFirst().get("/deliveries").at("/deliveries/0/state").asString())
                .isEqualTo("pending");
        assertThat(posts).filteredOn(post -> post.path().equals("/hook")).hasSize(1);
        never.countDown();
    }

    private Task submit(String type, String path, Step... steps) {
        return api.task(Json.of("type", type, "callback_url", receiver.url() + path), steps);
    }

    private void awaitPosts(int count) {
        Wait.until(count + " webhooks", () -> posts.size() >= count);
    }

    private void receive(HttpExchange exchange) throws IOException {
        posts.add(new Post(
                exchange.getRequestURI().getPath(),
                HttpHeaders.of(exchange.getRequestHeaders(), (_, _) -> true),
                new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
        if (exchange.getRequestURI().getPath().equals("/hang")) {
            Wait.on(() -> never.await(2, TimeUnit.MINUTES));
        }
        exchange.sendResponseHeaders(status, -1);
    }
}
