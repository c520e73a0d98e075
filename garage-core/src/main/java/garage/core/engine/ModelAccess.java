package garage.core.engine;

import garage.core.model.Model;
import java.net.URI;

/**
 * How an engine reaches its model from inside the sandbox.
 *
 * @param baseUrl the built-in engines add {@code /v1/chat/completions}, {@code /v1/messages} or {@code /v1/responses}
 * @param token what the engine sends as its key
 */
public record ModelAccess(URI baseUrl, String token, String model, Model.Format api, int contextLimit) {
    @Override
    public String toString() {
        return model + " at " + baseUrl;
    }
}
