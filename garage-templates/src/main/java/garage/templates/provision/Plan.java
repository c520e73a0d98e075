package garage.templates.provision;

import garage.core.mcp.McpServer;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A template made ready to run.
 *
 * @param identity for one that is to be cached: the text that, with its sources' versions, names its snapshot
 * @param needsNewFolder whether its steps are given secrets, which a tenant's files could catch
 */
record Plan(
        List<Action> actions,
        List<Server> servers,
        Envelope envelope,
        Network setupNetwork,
        Duration stepLimit,
        @Nullable String identity,
        boolean needsNewFolder) {
    /** @param trusted whether the operator wrote its whole URL */
    record Server(McpServer filled, boolean trusted) {}

    @Override
    public String toString() {
        return actions.stream().map(Action::label).toList().toString();
    }
}
