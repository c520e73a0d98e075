package garage.server.backup;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;

final class Failures {
    private Failures() {}

    /** The JDK's message for these is the path alone. */
    static String describe(IOException failure) {
        return switch (failure) {
            case AccessDeniedException denied -> "permission denied for " + denied.getFile();
            case NoSuchFileException missing -> "there is no " + missing.getFile();
            default -> String.valueOf(failure.getMessage());
        };
    }
}
