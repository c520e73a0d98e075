package garage.core.mcp;

import io.modelcontextprotocol.json.jackson3.JacksonMcpJsonMapper;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** One generation of MCP, spoken by the SDK over a channel of ours. Results are JSON, which both write alike. */
sealed interface Protocol permits StatelessProtocol, SessionProtocol {
    /** The SDK's records do not follow the rules of Garage's own JSON dialect. */
    JacksonMcpJsonMapper MAPPER = new JacksonMcpJsonMapper(JsonMapper.builder().build());

    String CLIENT_NAME = "Garage";
    String CLIENT_VERSION = "1";

    /** A JSON-RPC error: the server is there, and said no. */
    final class Refusal extends RuntimeException {
        private final int code;

        Refusal(JsonNode error) {
            super(error.path("message").asString("it refused the request"));
            code = error.path("code").asInt(0);
        }

        int code() {
            return code;
        }
    }

    Channel channel();

    /** One page of the listing. */
    JsonNode tools(@Nullable String cursor);

    JsonNode call(ListedTool tool, ObjectNode arguments);

    /** Tries the newer generation, then the older. */
    static Protocol negotiate(Channel.Opener opener) throws InterruptedException {
        var channel = opener.open();
        try {
            var stateless = new StatelessProtocol(channel);
            if (stateless.isSpoken()) {
                return stateless;
            }
            try {
                return new SessionProtocol(channel);
            } catch (Refusal e) { // A newer one may have been too slow in starting to answer the probe.
                stateless = new StatelessProtocol(channel);
                if (stateless.isSpoken()) {
                    return stateless;
                }
                throw e;
            } catch (RuntimeException e) { // Some older ones exit on a first message that they do not know.
                if (channel.isOpen()) {
                    throw e;
                }
                channel.close();
                channel = opener.open();
                return new SessionProtocol(channel);
            }
        } catch (RuntimeException | InterruptedException e) {
            channel.close();
            throw e;
        }
    }

    static JsonNode tree(Object value) {
        return MAPPER.getJsonMapper().valueToTree(value);
    }
}
