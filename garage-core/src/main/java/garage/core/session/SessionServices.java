package garage.core.session;

import garage.core.mcp.McpServers;
import garage.core.model.NamespaceModels;
import garage.core.store.Receipts;
import garage.core.store.Sql;
import garage.core.usage.Allowance;
import garage.core.usage.Ledger;
import garage.core.workspace.Workspaces;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/** What all of a namespace's sessions share. */
record SessionServices(
        SessionStore store,
        Receipts receipts,
        Workspaces workspaces,
        Ledger ledger,
        Allowance allowance,
        NamespaceModels models,
        McpServers mcp,
        Engine engine,
        Agent agent,
        List<SessionObserver> observers) {
    /** For a change that has already happened. An observer's exception must not make the caller repeat or undo it. */
    void notifyObservers(Consumer<SessionObserver> notification) {
        SessionObserver.notifyEach(observers, notification);
    }

    /** The SQL of every observer, as one. */
    Consumer<Sql> gather(Function<SessionObserver, Consumer<Sql>> ask) {
        return observers.stream().map(ask).reduce(_ -> {}, Consumer::andThen);
    }
}
