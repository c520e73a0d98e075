package garage.core.files;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;

/**
 * The Linux calls that the JDK lacks: it cannot make a folder relative to an open one, nor open a name without
 * hanging if a command has just put a pipe there.
 */
public enum Libc {
    CLOSE,
    COPY_FILE_RANGE,
    FCHMOD,
    FCHOWN,
    FUTIMENS,
    GETDENTS64,
    MKDIRAT,
    OPENAT,
    POSIX_FALLOCATE,
    PRLIMIT,
    PWRITE,
    READ,
    READLINKAT,
    RENAMEAT,
    RENAMEAT2,
    SCHED_GETAFFINITY,
    SCHED_SETAFFINITY,
    SENDFILE,
    STATVFS,
    STATX,
    SYMLINKAT,
    SYNCFS,
    SYNC_FILE_RANGE,
    UNLINKAT;

    // Each function takes at most six integers or pointers, all in registers, so one costly stub serves them all.
    private static final MethodHandle DOWNCALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    @SuppressWarnings("ImmutableEnumChecker") // The address of code.
    private final MemorySegment function =
            Linker.nativeLinker().defaultLookup().findOrThrow(name().toLowerCase(Locale.ROOT));

    /** Returns the function's result, or minus its errno. Pointers are passed as addresses within the arena. */
    public int call(Arena arena, long... arguments) {
        long[] six = Arrays.copyOf(arguments, 6);
        MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
        try {
            int result = (int) DOWNCALL.invokeExact(function, errno, six[0], six[1], six[2], six[3], six[4], six[5]);
            return result >= 0 ? result : -errno.get(JAVA_INT, 0);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }
}
