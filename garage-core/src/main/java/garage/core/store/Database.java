package garage.core.store;

import static garage.core.ErrorCode.UNAVAILABLE;

import garage.core.GarageException;
import garage.core.Threads;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One SQLite file. A write returns once it is on disk; writes that arrive together share a transaction and its sync.
 * All SQL runs on platform threads, and connections are opened on demand. Thread-safe.
 */
public final class Database implements AutoCloseable {
    private static final int MAX_READERS = 4;
    private static final int AUTO_VACUUM_INCREMENTAL = 2;

    /** Small, because each step needs as much space again in the write-ahead log. */
    private static final int VACUUM_STEP_PAGES = 128;

    private record Write(Consumer<Sql> work, boolean requiresSync, CompletableFuture<@Nullable Void> done) {}

    private final Path file;
    private final @Nullable DiskReserve reserve;
    private final Set<String> migrated = ConcurrentHashMap.newKeySet();
    private final Semaphore readers = new Semaphore(MAX_READERS);

    // Guarded by this.
    private final Deque<Sql> idle = new ArrayDeque<>();
    private List<Write> waiting = new ArrayList<>();
    private boolean writing;
    private boolean closed;

    public Database(Path file) {
        this(file, null);
    }

    Database(Path file, @Nullable DiskReserve reserve) {
        this.file = file;
        this.reserve = reserve;
    }

    /** Copies a file as of one moment, while others go on writing to it. What was deleted from it is not in the copy. */
    public static void copy(Path file, Path copy) {
        var sql = new Sql(file, false);
        try {
            sql.update("VACUUM INTO ?", copy.toUri().toString());
        } finally {
            sql.close();
        }
    }

    /** Brings the schema's tables up to date. Costs nothing after the first time. */
    public void migrate(Schema schema) {
        if (!migrated.contains(schema.name())) {
            DiskReserve.runWithReserve(() -> write(schema::apply));
            migrated.add(schema.name());
        }
    }

    /** Opening a connection creates files, so a read may use the reserve. */
    public <T> T read(Function<Sql, T> query) {
        while (true) {
            try {
                return readOnce(query);
            } catch (RuntimeException e) {
                releaseReserveOrThrow(e, true);
            }
        }
    }

    /** The size of the pages that hold data. Free pages are reused by later writes. */
    public long getUsedBytes() {
        return read(
                sql -> (sql.readPragma("page_count") - sql.readPragma("freelist_count")) * sql.readPragma("page_size"));
    }

    /**
     * Returns the free pages to the file system if they exceed {@code minFreeBytes}. Does nothing for a file that was
     * created without {@code auto_vacuum}.
     */
    public void shrinkFile(long minFreeBytes) {
        long freePageCount = read(sql -> sql.readPragma("auto_vacuum") == AUTO_VACUUM_INCREMENTAL
                        && sql.readPragma("freelist_count") * sql.readPragma("page_size") > minFreeBytes
                ? sql.readPragma("freelist_count")
                : 0);
        for (long pageCount = 0; pageCount < freePageCount; pageCount += VACUUM_STEP_PAGES) {
            DiskReserve.runWithReserve(
                    () -> write(sql -> sql.script("PRAGMA incremental_vacuum(" + VACUUM_STEP_PAGES + ")")));
            read(sql -> sql.readPragma("wal_checkpoint(PASSIVE)")); // The file is truncated at a checkpoint.
        }
        if (freePageCount > 0) {
            rest(); // Closing the last connection deletes the write-ahead log.
        }
    }

    private <T> T readOnce(Function<Sql, T> query) {
        readers.acquireUninterruptibly();
        try {
            return Threads.offload(() -> {
                var sql = borrow(false);
                try {
                    return query.apply(sql);
                } finally {
                    giveBack(sql, false);
                }
            });
        } finally {
            readers.release();
        }
    }

    /**
     * Applies all of the work or none. It may be run twice, so it must do nothing but SQL. Interrupts do not end it.
     * While the disk is full it is refused, except within {@link DiskReserve#runWithReserve}.
     */
    public void write(Consumer<Sql> work) {
        boolean mayUseReserve = DiskReserve.isAllowed();
        if (!mayUseReserve && reserve != null && reserve.isFull()) {
            throw DiskReserve.createFullException();
        }
        while (true) {
            try {
                writeOnce(work);
                return;
            } catch (RuntimeException e) {
                releaseReserveOrThrow(e, mayUseReserve);
            }
        }
    }

    /** Returns only if the operation that threw {@code failure} has more disk space for another attempt. */
    private void releaseReserveOrThrow(RuntimeException failure, boolean mayUseReserve) {
        if (reserve == null || !reserve.isCauseOf(failure)) {
            throw failure;
        }
        if (!mayUseReserve || !reserve.releaseFile()) {
            throw DiskReserve.createFullException();
        }
    }

    /**
     * Queues {@code work} in order with all other writes, and returns at once. It causes no sync, so it survives the end of
     * the process but perhaps not a power failure. If it fails, it is dropped.
     */
    public void writeInBackground(Consumer<Sql> work) {
        enqueue(new Write(work, false, new CompletableFuture<>()));
    }

    private void writeOnce(Consumer<Sql> work) {
        var write = new Write(work, true, new CompletableFuture<>());
        enqueue(write);
        Threads.await(write.done());
    }

    private void enqueue(Write write) {
        synchronized (this) {
            waiting.add(write);
            if (!writing) {
                writing = true;
                Threads.PLATFORM.execute(this::drain);
            }
        }
    }

    /** Closes the connections that are not in use, so that a quiet namespace holds no descriptors. */
    public void rest() {
        List<Sql> unused;
        synchronized (this) {
            unused = List.copyOf(idle);
            idle.clear();
        }
        unused.forEach(Sql::close);
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        rest();
    }

    private void drain() {
        while (true) {
            List<Write> batch;
            synchronized (this) {
                if (waiting.isEmpty()) {
                    writing = false;
                    return;
                }
                batch = waiting;
                waiting = new ArrayList<>();
            }
            commit(batch);
        }
    }

    private void commit(List<Write> batch) {
        try {
            transact(batch);
            batch.forEach(write -> write.done().complete(null));
        } catch (RuntimeException | Error e) {
            if (batch.size() == 1) {
                batch.getFirst().done().completeExceptionally(e);
            } else {
                batch.forEach(write -> commit(List.of(write))); // Only the write at fault is to fail.
            }
        }
    }

    private void transact(List<Write> batch) {
        boolean skipsSync = batch.stream().noneMatch(Write::requiresSync);
        var sql = borrow(true);
        try {
            if (skipsSync) {
                sql.script("PRAGMA synchronous = NORMAL"); // In WAL mode, this cannot corrupt the file.
            }
            sql.update("BEGIN IMMEDIATE");
            batch.forEach(write -> write.work().accept(sql));
            sql.update("COMMIT");
            if (skipsSync) {
                sql.script("PRAGMA synchronous = FULL");
            }
        } catch (RuntimeException | Error e) {
            sql.close(); // Rolls back whatever SQLite has not rolled back itself.
            throw e;
        }
        giveBack(sql, true);
    }

    // The writer keeps to the head of the deque, since a connection drops its page cache when another one writes.
    private Sql borrow(boolean writer) {
        Sql sql;
        synchronized (this) {
            if (closed) {
                throw new GarageException(UNAVAILABLE, "The namespace is closed");
            }
            sql = writer ? idle.pollFirst() : idle.pollLast();
        }
        return sql == null ? new Sql(file, true) : sql;
    }

    private void giveBack(Sql sql, boolean writer) {
        synchronized (this) {
            if (!closed) {
                if (writer) {
                    idle.addFirst(sql);
                } else {
                    idle.addLast(sql);
                }
                return;
            }
        }
        sql.close();
    }
}
