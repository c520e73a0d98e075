package garage.templates;

import static garage.core.ErrorCode.LIMIT_EXCEEDED;
import static garage.core.ErrorCode.NOT_FOUND;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.store.Cipher;
import garage.core.store.Database;
import garage.core.store.Erasure;
import garage.core.store.Schema;
import garage.core.store.SecretParts;
import garage.core.store.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import tools.jackson.databind.node.ObjectNode;

/** A tenant's own templates, in its database. Each is encrypted whole, since any field may hold a secret. */
public final class StoredLibrary implements Library {
    private static final int MAX_TEMPLATES = 1000;
    private static final long MAX_TOTAL_BYTES = 32 << 20;
    private static final Entry.Origin ORIGIN = new Entry.Origin("stored", false, null);
    private static final Schema SCHEMA =
            Schema.of("templates", "CREATE TABLE templates (name TEXT PRIMARY KEY, document TEXT NOT NULL);");

    private record Kept(Entry entry, int bytes) {}

    private final Database database;
    private final Cipher cipher;
    private final Map<String, Kept> byName = new ConcurrentHashMap<>();

    public StoredLibrary(Database database, Cipher cipher) {
        this.database = database;
        this.cipher = cipher;
        database.migrate(SCHEMA);
        var migrations = new ArrayList<Consumer<Sql>>();
        for (var row : database.read(sql -> sql.list(
                "SELECT name, document FROM templates", row -> Map.entry(row.getString(1), row.getString(2))))) {
            byName.put(row.getKey(), load(row.getKey(), row.getValue(), migrations));
        }
        Erasure.overwrite(database, migrations);
    }

    /** Whether a row has the format of version 0.1.0, which kept most fields in plaintext beside the ciphertext. */
    public static boolean needsMigration(Database database) {
        database.migrate(SCHEMA);
        return database.read(sql -> sql.one("SELECT 1 FROM templates WHERE document LIKE '%.%.%' LIMIT 1", _ -> true))
                .isPresent();
    }

    private Kept load(String name, String stored, List<Consumer<Sql>> migrations) {
        var document = cipher.tryOpen(stored, ObjectNode.class).orElse(null);
        if (document == null) {
            return new Kept(
                    new Entry.Broken(new Entry.Problem(
                            name, ORIGIN.label(), "It was lost with master.key, and must be set again")),
                    0);
        }
        if (Cipher.hasPlaintextPart(stored)) {
            if (document.at("/deliverable/verify") instanceof ObjectNode verify) {
                verify.retain(
                        Contract.VERIFY_FIELD_NAMES); // That version stored unknown fields here, and ignored them.
            }
            if (cipher.canDecrypt(stored)) { // Otherwise the row stays as it is, in case its master key is found.
                String sealed = cipher.seal(document);
                migrations.add(sql -> sql.update("UPDATE templates SET document = ? WHERE name = ?", sealed, name));
            }
        }
        byte[] json = Json.bytes(document);
        return new Kept(Entry.read(json, name, ORIGIN, false), json.length);
    }

    @Override
    public List<Entry> list() {
        return byName.values().stream().map(Kept::entry).toList();
    }

    @Override
    public Optional<Entry> find(String name) {
        return Optional.ofNullable(byName.get(name)).map(Kept::entry);
    }

    /** By template. */
    public List<Cipher.Loss> lostSecrets() {
        return cipher.losses(database, "SELECT name, document FROM templates ORDER BY name");
    }

    /** A masked secret in {@code submitted} keeps the value that is stored under {@code name}. */
    public synchronized Entry.Usable put(String name, byte[] submitted) {
        Template.requireName(name);
        var restored = parse(submitted, name).document();
        TemplateSecrets.restore(restored, find(name).orElse(null) instanceof Entry.Usable old ? old.document() : null);
        byte[] json = Json.bytes(restored);
        var usable = parse(json, name);
        if (!usable.name().equals(name)) {
            throw GarageException.invalid("`name` must be left out, or be the name in the path");
        }
        SecretParts.requireWhole(usable.document(), "The template");
        var others = byName.values().stream()
                .filter(kept -> !kept.entry().name().equals(name))
                .mapToLong(Kept::bytes)
                .summaryStatistics();
        if (others.getCount() >= MAX_TEMPLATES || others.getSum() + json.length > MAX_TOTAL_BYTES) {
            throw new GarageException(
                    LIMIT_EXCEEDED, "A namespace may store " + MAX_TEMPLATES + " templates, of 32 MiB in all");
        }
        String document = cipher.seal(usable.document());
        database.write(sql -> sql.update(
                "INSERT INTO templates VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET document = excluded.document",
                name,
                document));
        byName.put(name, new Kept(usable, json.length));
        return usable;
    }

    public synchronized void delete(String name) {
        if (!byName.containsKey(name)) {
            throw new GarageException(NOT_FOUND, "This namespace has stored no template of that name");
        }
        database.write(sql -> sql.update("DELETE FROM templates WHERE name = ?", name));
        byName.remove(name);
    }

    private static Entry.Usable parse(byte[] json, String name) {
        var entry = Entry.read(json, name, ORIGIN, true);
        if (entry instanceof Entry.Usable usable) {
            return usable;
        }
        throw GarageException.invalid(entry.problems().getFirst().message());
    }
}
