package garage.auth;

import static garage.core.ErrorCode.NAMESPACE_ERROR;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.store.Database;
import garage.core.store.Schema;
import garage.core.store.Sql;
import java.time.Clock;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The list of namespaces, in the control database. Only the server changes it. Thread-safe. */
public final class Namespaces {
    private static final int MAX_NAME = 200;
    private static final int MAX_SLUG = 59;
    private static final Schema SCHEMA =
            Schema.of("namespaces", """
            CREATE TABLE namespaces (id TEXT PRIMARY KEY, name TEXT NOT NULL, slug TEXT NOT NULL, created_at INTEGER NOT NULL);
            """, "CREATE TABLE deleted_namespaces (id TEXT PRIMARY KEY);");

    private final Database control;
    private final Clock clock;
    private final Map<String, Namespace> byId =
            new ConcurrentHashMap<>(Map.of(Namespace.DEFAULT.id(), Namespace.DEFAULT));

    public Namespaces(Database control, Clock clock) {
        this.control = control;
        this.clock = clock;
        control.migrate(SCHEMA);
        control.read(sql -> sql.list(
                        "SELECT id, name, slug, created_at FROM namespaces",
                        row -> new Namespace(
                                row.getString(1),
                                row.getString(2),
                                row.getString(3),
                                Instant.ofEpochMilli(row.getLong(4)))))
                .forEach(namespace -> byId.put(namespace.id(), namespace));
    }

    public Namespace get(String id) {
        var namespace = byId.get(id);
        if (namespace == null) {
            throw new GarageException(NOT_FOUND, "No such namespace");
        }
        return namespace;
    }

    /** Whether a namespace other than the default one exists. */
    public boolean isMultiTenant() {
        return byId.size() > 1;
    }

    /** The default one first, then by name. */
    public List<Namespace> list() {
        return byId.values().stream()
                .sorted(Comparator.comparing((Namespace namespace) -> !namespace.isDefault())
                        .thenComparing(Namespace::name, String.CASE_INSENSITIVE_ORDER)
                        .thenComparing(Namespace::id))
                .toList();
    }

    /** @param prepare is given the new id before anyone can use it */
    public synchronized Namespace create(String name, @Nullable String wantedSlug, Consumer<String> prepare) {
        if (name.isBlank() || name.length() > MAX_NAME) {
            throw new GarageException(NAMESPACE_ERROR, "`name` must have 1 to " + MAX_NAME + " characters");
        }
        String base = slug(requireNonNullElse(wantedSlug, name));
        if (base.isEmpty()) {
            throw new GarageException(
                    NAMESPACE_ERROR, "`slug`, or `name` in its place, must hold a letter from a to z or a digit");
        }
        String slug = base;
        for (int suffix = 2; slug.equals(Namespace.DEFAULT.slug()) || byId.containsKey("ns_" + slug); suffix++) {
            slug = base + "-" + suffix;
        }
        var namespace = new Namespace("ns_" + slug, name.strip(), slug, Instant.ofEpochMilli(clock.millis()));
        prepare.accept(namespace.id());
        adopt(namespace, _ -> {});
        return namespace;
    }

    /** Adds one under the id that it has, which must be free. */
    public synchronized void adopt(Namespace namespace, Consumer<Sql> along) {
        control.write(along.andThen(sql -> sql.update(
                "INSERT INTO namespaces VALUES (?, ?, ?, ?)",
                namespace.id(),
                namespace.name(),
                namespace.slug(),
                namespace.createdAt().toEpochMilli())));
        byId.put(namespace.id(), namespace);
    }

    /** Version 0.1.0 did not record its deletions. */
    public boolean wasDeleted(String id) {
        return control.read(sql -> sql.one("SELECT 1 FROM deleted_namespaces WHERE id = ?", _ -> true, id))
                .isPresent();
    }

    /** @param along is committed with the deletion */
    public synchronized void delete(Namespace namespace, Consumer<Sql> along) {
        control.write(along.andThen(sql -> {
            sql.update("DELETE FROM namespaces WHERE id = ?", namespace.id());
            sql.update("INSERT OR IGNORE INTO deleted_namespaces VALUES (?)", namespace.id());
        }));
        byId.remove(namespace.id());
    }

    static String slug(String text) {
        String slug =
                text.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceFirst("^-", "");
        return slug.substring(0, Math.min(slug.length(), MAX_SLUG)).replaceFirst("-$", "");
    }
}
