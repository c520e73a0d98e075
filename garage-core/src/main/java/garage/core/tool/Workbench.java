package garage.core.tool;

import garage.core.files.Folder;
import garage.core.model.ToolCall;
import garage.core.permission.PermissionMode;
import garage.core.permission.Question;
import garage.core.sandbox.Sandbox;
import tools.jackson.databind.JsonNode;

/** What a running tool call may use. */
public interface Workbench {
    Sandbox sandbox();

    PermissionMode mode();

    ToolCall call();

    /** Waits for a person's answer, and fails the call if they reject the question. */
    JsonNode ask(Question question) throws InterruptedException;

    /** Returns {@code text} as the model sees it in a tool's output, with each secret as {@code ***}. */
    default String maskSecrets(String text) {
        return sandbox().getRedactor().scrub(text);
    }

    default Folder files() {
        return sandbox().getToolFiles();
    }
}
