package garage.server.cli.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.Text;
import garage.server.client.Client;
import garage.server.client.Echo;
import garage.server.client.Request;
import garage.server.client.Terminal;
import garage.server.client.Transfers;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One use of a verb: what it was given, and the means to carry it out. */
record Invocation(Client client, Terminal terminal, ObjectNode values, boolean json) {
    private static final int MAX_DOCUMENT_BYTES = 4 << 20;

    /** Empty if absent. */
    String text(String key) {
        return values.path(key).asString("");
    }

    boolean flag(String key) {
        return values.path(key).asBoolean(false);
    }

    /** Removes a value that is not for the server. Missing if absent. */
    JsonNode take(String key) {
        return requireNonNullElse(values.remove(key), Json.MAPPER.missingNode());
    }

    /** The values fill the route's holes, and the rest are its body. */
    JsonNode call(String route) {
        return client.call(route, values);
    }

    int show(JsonNode reply, View view) {
        if (json) {
            terminal.json(reply);
        } else {
            view.show(reply, this);
        }
        return Exit.OK;
    }

    /** Sends the JSON object in the file named by the value {@code file}, or on stdin, as the route's whole body. */
    JsonNode sendDocument(String route) throws IOException, InterruptedException {
        var request = Request.of(route, values);
        return client.send(new Request(request.method(), request.target(), JsonInput.object(file())));
    }

    /** That file as text. */
    String textFile() throws IOException {
        return Text.decode(file())
                .orElseThrow(() -> GarageException.invalid("The file is not UTF-8"))
                .replaceFirst("^\\x{FEFF}", "");
    }

    /** A line that is typed unseen, or all of a pipe. */
    String secret(String question) throws IOException {
        if (!Terminal.isTerminal(0)) {
            return Input.stdin().strip();
        }
        Echo.off();
        terminal.note(question);
        var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        String line = Echo.withPaste(requireNonNullElse(in.readLine(), ""), in);
        Echo.on();
        return line.strip();
    }

    /** The same use, turned to the session or task with this id. */
    Invocation about(JsonNode id) {
        return new Invocation(client, terminal, values.deepCopy().set("id", id), json);
    }

    Invocation without(String... keys) {
        return new Invocation(client, terminal, values.deepCopy().without(List.of(keys)), json);
    }

    Transfers transfers() {
        return new Transfers(client, terminal);
    }

    private byte[] file() throws IOException {
        try (var in = text("file").equals("-") ? System.in : Files.newInputStream(Path.of(text("file")))) {
            byte[] bytes = in.readNBytes(MAX_DOCUMENT_BYTES + 1);
            if (bytes.length == 0 || bytes.length > MAX_DOCUMENT_BYTES) {
                throw GarageException.invalid("The document must have 1 to " + MAX_DOCUMENT_BYTES + " bytes");
            }
            return bytes;
        }
    }
}
