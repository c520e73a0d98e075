package garage.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpHeaders;
import tools.jackson.databind.JsonNode;

@SuppressWarnings("ArrayRecordComponent")
record Reply(int status, HttpHeaders headers, byte[] bytes) {
    String text() {
        return new String(bytes, UTF_8);
    }

    JsonNode json() {
        return Json.MAPPER.readTree(bytes);
    }

    String header(String name) {
        return headers.firstValue(name).orElse("");
    }

    JsonNode expect(int wanted) {
        assertThat(status).as(this::text).isEqualTo(wanted);
        return header("content-type").contains("json") ? json() : Json.MAPPER.missingNode();
    }

    /** Returns the message. */
    String refused(int wanted, String code) {
        assertThat(expect(wanted).get("error").asString()).as(this::text).isEqualTo(code);
        return json().get("message").asString();
    }
}
