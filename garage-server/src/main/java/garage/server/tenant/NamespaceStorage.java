package garage.server.tenant;

import garage.core.store.Database;
import garage.core.usage.DiskBudget;
import garage.core.workspace.Area;
import garage.templates.provision.Snapshots;

/** Everything that one namespace stores on disk. */
record NamespaceStorage(Database database, Area area, Snapshots snapshots) implements DiskBudget.Storage {
    @Override
    public long measureDatabaseBytes() {
        return database.getUsedBytes();
    }

    @Override
    public long measureFileBytes() {
        return area.diskUse();
    }

    @Override
    public boolean evictCaches() {
        return snapshots.evictUnused(area.namespace());
    }
}
