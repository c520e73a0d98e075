package garage.core.agent;

import garage.core.model.ToolCall;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import org.jspecify.annotations.Nullable;

/** What a turn owes beyond an answer, and the tools to pay it with. */
public interface Duty {
    Duty NONE = new Duty() {};

    default Toolbox tools(Toolbox usual) {
        return usual;
    }

    /** The same duty, for an agent that cannot be given Garage's tools. */
    default Duty withoutTools() {
        return this;
    }

    /** What the system prompt starts with. */
    default String instructions(String usual) {
        return usual;
    }

    /** Added to what the model is told at the start. */
    default String context() {
        return "";
    }

    /** Is told of every call, run or refused, before its result is recorded. */
    default void witness(ToolCall call, ToolOutput output) {}

    /** Whether the turn may end without a word. */
    default boolean isDischarged() {
        return false;
    }

    /**
     * Asked when the model has stopped. Returns what to tell it so that it goes on, or null to end the turn.
     *
     * @throws garage.core.model.ModelException to fail the turn
     */
    default @Nullable String reminder() throws InterruptedException {
        return null;
    }
}
