package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteOpenMode;
import org.sqlite.jdbc4.JDBC4Connection;

/** One SQLite connection with its prepared statements. Used by one thread at a time. */
public final class Sql {
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private static final String IO_FAILURE_PREFIX = "A database cannot be used: ";

    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Sql(Path file, boolean create) {
        var config = new SQLiteConfig();
        if (!create) {
            config.resetOpenMode(SQLiteOpenMode.CREATE);
        }
        config.setBusyTimeout(10_000);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        config.setGetGeneratedKeys(false);
        try {
            connection = new JDBC4Connection("jdbc:sqlite:", file.toUri().toString(), config.toProperties());
        } catch (SQLException e) {
            throw failure(e);
        }
        try {
            // auto_vacuum lets a file shrink. It takes effect only before the first page, which journal_mode writes.
            script((file.toFile().length() == 0 ? "PRAGMA auto_vacuum = INCREMENTAL;" : "")
                    + "PRAGMA journal_mode = WAL");
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    static boolean isIoFailure(GarageException failure) {
        return failure.getMessage().startsWith(IO_FAILURE_PREFIX);
    }

    long readPragma(String name) {
        return one("PRAGMA " + name, row -> row.getLong(1)).orElseThrow();
    }

    /** Returns the number of rows changed. */
    public int update(String statement, @Nullable Object... values) {
        return with(statement, values, PreparedStatement::executeUpdate);
    }

    public <T> List<T> list(String query, RowReader<T> reader, @Nullable Object... values) {
        return with(query, values, prepared -> {
            try (var rows = prepared.executeQuery()) {
                var all = new ArrayList<T>();
                while (rows.next()) {
                    all.add(reader.read(rows));
                }
                return all;
            }
        });
    }

    public <T> Optional<T> one(String query, RowReader<T> reader, @Nullable Object... values) {
        return list(query, reader, values).stream().findFirst();
    }

    void script(String script) {
        try (var statement = connection.createStatement()) {
            statement.executeUpdate(script);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private interface Use<T> {
        T of(PreparedStatement statement) throws SQLException;
    }

    private <T> T with(String text, @Nullable Object[] values, Use<T> use) {
        try {
            // Put back only after success: the driver closes a statement that fails.
            var statement = statements.remove(text);
            statement = statement == null ? connection.prepareStatement(text) : statement;
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            T result = use.of(statement);
            statement.clearParameters();
            statements.put(text, statement);
            return result;
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private static RuntimeException failure(SQLException e) {
        return switch (SQLiteErrorCode.getErrorCode(e.getErrorCode())) {
            case SQLITE_FULL -> DiskReserve.createFullException();
            case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_CANTOPEN, SQLITE_IOERR, SQLITE_READONLY, SQLITE_BUSY ->
                new GarageException(UNAVAILABLE, IO_FAILURE_PREFIX + e.getMessage());
            default -> new IllegalStateException(e.getMessage(), e);
        };
    }
}
