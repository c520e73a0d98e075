package garage.core.mcp;

import garage.core.GarageException;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.SecretParts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Each workspace's servers, stored encrypted and then served from memory. Thread-safe. */
final class ListingStore {
    static final int MAX_SERVERS = 20;

    private static final Schema SCHEMA = Schema.of("mcp servers", """
            CREATE TABLE mcp_servers (
              workspace_id TEXT NOT NULL, provider TEXT NOT NULL, sealed TEXT NOT NULL,
              PRIMARY KEY (workspace_id, provider));
            """);

    private static final SecretParts SECRETS = SecretParts.at(
            "server.args.*", "server.env.*", "server.identities.*.token", "server.identities.*.headers.*");

    private final Database database;
    private final Cipher cipher;
    /** Has a key for exactly the workspaces with servers, so that the others cost no query. Empty until read. */
    private final Map<String, Optional<List<Listing>>> known = new ConcurrentHashMap<>();

    ListingStore(Database database, Cipher cipher) {
        this.database = database;
        this.cipher = cipher;
        database.migrate(SCHEMA);
        database.read(sql -> sql.list("SELECT DISTINCT workspace_id FROM mcp_servers", row -> row.getString(1)))
                .forEach(workspaceId -> known.put(workspaceId, Optional.empty()));
    }

    List<Cipher.Loss> lostSecrets() {
        return cipher.losses(database, "SELECT provider || ' in ' || workspace_id, sealed FROM mcp_servers");
    }

    /** In order of provider. */
    List<Listing> of(String workspaceId) {
        var listings = known.get(workspaceId);
        return listings == null ? List.of() : listings.orElseGet(() -> load(workspaceId));
    }

    Optional<Listing> find(String workspaceId, String provider) {
        return of(workspaceId).stream()
                .filter(listing -> listing.provider().equals(provider))
                .findFirst();
    }

    synchronized Diff put(String workspaceId, Listing listing) {
        var before = find(workspaceId, listing.provider()).orElse(null);
        if (before == null && of(workspaceId).size() >= MAX_SERVERS) {
            throw GarageException.invalid("A workspace may have at most " + MAX_SERVERS + " MCP servers");
        }
        String sealed = cipher.seal(listing, SECRETS);
        database.write(sql -> sql.update(
                "INSERT INTO mcp_servers VALUES (?, ?, ?)"
                        + " ON CONFLICT (workspace_id, provider) DO UPDATE SET sealed = excluded.sealed",
                workspaceId,
                listing.provider(),
                sealed));
        known.put(workspaceId, Optional.empty());
        return Diff.between(before, listing);
    }

    /** As {@link #put}, but never brings back a server that was removed or replaced while it was being listed. */
    synchronized Diff refresh(String workspaceId, Listing listing) {
        if (find(workspaceId, listing.provider())
                .filter(stored -> stored.server().equals(listing.server()))
                .isEmpty()) {
            throw GarageException.invalid(listing.server() + " was removed or replaced meanwhile");
        }
        return put(workspaceId, listing);
    }

    synchronized void remove(String workspaceId, String provider) {
        if (known.containsKey(workspaceId)) {
            database.write(sql -> sql.update(
                    "DELETE FROM mcp_servers WHERE workspace_id = ? AND provider = ?", workspaceId, provider));
            known.put(workspaceId, Optional.empty());
        }
    }

    synchronized void removeAll(String workspaceId) {
        if (known.containsKey(workspaceId)) {
            database.write(sql -> sql.update("DELETE FROM mcp_servers WHERE workspace_id = ?", workspaceId));
            known.remove(workspaceId);
        }
    }

    private synchronized List<Listing> load(String workspaceId) {
        var listings = database
                .read(sql -> sql.list(
                        "SELECT sealed FROM mcp_servers WHERE workspace_id = ? ORDER BY provider",
                        row -> row.getString(1),
                        workspaceId))
                .stream()
                .map(stored -> cipher.open(stored, Listing.class))
                .toList();
        if (listings.isEmpty()) {
            known.remove(workspaceId);
        } else {
            known.put(workspaceId, Optional.of(listings));
        }
        return listings;
    }
}
