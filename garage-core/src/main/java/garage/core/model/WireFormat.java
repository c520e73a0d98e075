package garage.core.model;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** How one family of providers is spoken to. The objects returned are written out as JSON. */
interface WireFormat {
    /** Gathers one reply from the events of its stream. */
    interface ReplyReader {
        /** Returns false for an event that only keeps the connection alive. */
        boolean accept(String data);

        /** Whether the provider has said that the reply is whole. */
        boolean isComplete();

        /** Whether nothing more is to come, not even the usage. */
        default boolean isOver() {
            return isComplete();
        }

        /** How many characters the model has written, in unfinished calls too. */
        long written();

        /** As the provider has counted so far. */
        @Nullable
        Usage usage();

        Message.Reply reply();
    }

    static WireFormat of(Model.Format format) {
        return switch (format) {
            case CHAT -> ChatFormat.INSTANCE;
            case MESSAGES -> MessagesFormat.INSTANCE;
            case RESPONSES -> ResponsesFormat.INSTANCE;
        };
    }

    /** Beneath the API's version. */
    String path();

    /** The request's field that holds the conversation. */
    default String conversationField() {
        return "messages";
    }

    default Map<String, String> headers(String apiKey) {
        return apiKey.isEmpty() ? Map.of() : Map.of("authorization", "Bearer " + apiKey);
    }

    /** The request, all but its conversation and its reasoning. */
    Object request(Endpoint endpoint, Briefing briefing, int maxOutputTokens);

    /** The request's fields for the endpoint's reasoning setting. */
    ObjectNode reasoning(Endpoint endpoint, int maxOutputTokens);

    boolean expresses(Reasoning reasoning);

    /** Whether a reply was kept in this format. One provider and model may be spoken to in several. */
    boolean wrote(JsonNode verbatim);

    /** The messages that come before the conversation. */
    default List<?> opening(Endpoint endpoint, Briefing briefing) {
        return List.of();
    }

    /** @param cacheUpToHere whether to ask the provider to cache the request as far as this message */
    List<?> messages(Endpoint endpoint, Message message, boolean cacheUpToHere);

    ReplyReader reader(ModelInfo model, Consumer<String> onText);
}
