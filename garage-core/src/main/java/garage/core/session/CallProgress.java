package garage.core.session;

import garage.core.model.Message;
import garage.core.model.ToolCall;
import garage.core.permission.Answer;
import garage.core.permission.PermissionMode;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How far one call of the latest reply has got. Part of {@link SessionState}, and guarded with it. */
final class CallProgress {
    final ToolCall call;

    /** Null until the call is announced. */
    @Nullable
    PermissionMode mode;

    /** Its place in the history, once announced. */
    int item;

    boolean cleared;
    /** Set once the call has started one. */
    @Nullable
    String helperId;

    /** By the question's JSON, which unlike its tree is the same once it has been stored. */
    final Map<String, String> slotIds = new HashMap<>();

    final Map<String, Answer> answers = new HashMap<>();
    Message.@Nullable Result result;

    CallProgress(ToolCall call) {
        this.call = call;
    }
}
