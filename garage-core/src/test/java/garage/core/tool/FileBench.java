package garage.core.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.files.Folder;
import garage.core.model.ToolCall;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.databind.JsonNode;

/** A workbench with files and nothing else, for the tools that need no more. */
record FileBench(Folder files) implements Workbench {
    static FileBench in(Path folder) throws IOException {
        return new FileBench(new Folder(Files.createDirectories(folder).toRealPath()));
    }

    /** Each char is one byte. */
    FileBench put(String path, String raw) {
        files.write(path, raw.getBytes(ISO_8859_1), null);
        return this;
    }

    String get(String path) {
        return new String(files.read(path, Integer.MAX_VALUE), ISO_8859_1);
    }

    String output(Tool tool) throws InterruptedException {
        return tool.run(this).text();
    }

    @Override
    public Sandbox sandbox() {
        throw new UnsupportedOperationException();
    }

    @Override
    public PermissionMode mode() {
        throw new UnsupportedOperationException();
    }

    @Override
    public JsonNode ask(Question question) {
        throw new UnsupportedOperationException();
    }

    @Override
    public ToolCall call() {
        throw new UnsupportedOperationException();
    }
}
