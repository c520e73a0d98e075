package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadInputIT {
    @AutoClose
    static final Server server = new Server().env("GLORP_GARAGE_AUTH", "off").start();

    static final Session session = server.api().session("sessionId", "s");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            /sessions                   | {"sessionId": 5}                                     | `sessionId` must be a string
            /sessions                   | {"sessionId": "../up"}                               | `sessionId` must be 1 to 121
            /sessions                   | {"permissionMode": "nromal"}                         | `permissionMode` must be one of normal, auto, bypass
            /sessions                   | {"permissionMode": "1"}                              | `permissionMode` must be one of
            /sessions                   | {"provider": "nobody"}                               | `provider` must be one of anthropic
            /sessions                   | {"workspace": "relative"}                            | path must be an absolute path
            /sessions                   | {"workspace": "/a\\u0000"}                           | path is not a valid path
            /sessions                   | {"workspace": "/dev/null/x"}                         | path cannot be used
            /sessions                   | {"credentials": {"provider": "openai"}}              | `credentials.apiKey` is required
            /sessions                   | {"credentials": {"provider":"openai","apiKey":"a\\nb"}} | `apiKey` must be
            /sessions                   | {"a": 1} trailing                                    | Not valid JSON at line 1
            /sessions                   | null                                                 | Expected a JSON object
            /sessions/s/messages        | {}                                                   | `text` is required
            /sessions/s/messages        | {"text": " "}                                        | `text` must not be blank
            /sessions/s/messages        | {"text": "a", "wait": "yes"}                         | `wait` must be true or false
            /sessions/s/messages        | {"text": "a", "timeout_ms": 1.5}                     | `timeout_ms` must be a whole number
            /sessions/s/messages        | {"text": "a", "timeout_ms": 99999999999999999999999} | `timeout_ms`
            /sessions/s/messages        | {"text": "a", "timeout_ms": -1}                      | `timeout_ms` must be from
            /sessions/s/messages        | {"text": "a", "images": [null]}                      | `images
            /sessions/s/messages        | {"text": "a", "images": [{"data": "!", "media_type": "image/png"}]}    | `images[0].data` must be base64
            /sessions/s/messages        | {"text": "a", "images": [{"data": "AAAA", "media_type": "image/png"}]} | `images[0].data` is not a PNG
            /sessions/s/permission-mode | {"mode": null}                                       | `mode` is required
            /keys                       | {"name": "k", "scopes": ["raed"]}                    | `scopes[0]` must be one of
            /keys                       | {"name": "k", "scopes": []}                          | `scopes` must not be empty
            /keys                       | {"name": "k", "expires_at": "tomorrow"}              | `expires_at` must be a time
            /namespaces                 | {"name": "!!!"}                                      | `slug`
            """)
    void aBadFieldIsNamed(String route, String body, String message) {
        assertThat(server.api()
                        .send("POST", route, body)
                        .expect(400)
                        .get("message")
                        .asString())
                .contains(message);
        assertThat(session.get("/history").get("turns")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "/sessions?limit=0,limit",
        "/sessions?before=nobody,before",
        "/sessions/s/result?wait_ms=soon,wait_ms",
        "/sessions/s/events?after=-1,after"
    })
    void aBadQueryIsNamed(String route, String name) {
        assertThat(server.api().get(route).refused(400, "bad_request")).contains("`" + name + "`");
    }

    @Test
    void sizeAndNestingAreLimited() {
        server.api().post("/sessions", "padding", "x".repeat(70_000)).refused(413, "too_large");
        assertThat(session.post("/messages", "text", "x".repeat(1_000_001)).refused(400, "bad_request"))
                .contains("`text`");
        assertThat(server.api()
                        .send("POST", "/sessions", "{\"a\":" + "[".repeat(65) + "]".repeat(65) + "}")
                        .refused(400, "bad_request"))
                .contains("nested");
        server.api().with("X-Padding", "x".repeat(20_000)).get("/sessions").refused(431, "too_large");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET /sessions/%zz HTTP/1.1",
                "GET /sessions/s/files/%ff%00 HTTP/1.1",
                "GET /sessions?limit=%zz HTTP/1.1",
                "GET /../x HTTP/1.1",
                "BREW /sessions HTTP/1.1",
                "nonsense"
            })
    void aMalformedRequestGetsAJsonRefusal(String line) throws IOException {
        try (var socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort())) {
            socket.getOutputStream().write((line + "\r\nHost: localhost\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 4")
                    .contains("{\"error\":\"");
        }
    }

    @Test
    void unusualButValidInputIsTaken() {
        var own = server.api().session();
        String prompt = own.prompt();

        var reply = server.api()
                .send(
                        "POST",
                        own.route("/messages/"),
                        "\ufeff{\"text\": \"" + prompt
                                + " \\ud83d \\u0000\", \"wait\": true, \"cleanup_agents\": true}\r\n");

        assertThat(reply.expect(200).at("/turns/0/text").asString()).isEqualTo(prompt + " ? \0");
    }
}
