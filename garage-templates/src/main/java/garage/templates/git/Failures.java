package garage.templates.git;

import static java.util.Objects.requireNonNullElse;

import garage.core.ErrorCode;
import garage.core.GarageException;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.UnresolvedAddressException;
import java.nio.file.FileSystemException;
import java.util.concurrent.ExecutionException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.errors.NoRemoteRepositoryException;
import org.eclipse.jgit.errors.TooLargeObjectInPackException;
import org.jspecify.annotations.Nullable;

/** Says why a clone failed, through however many layers JGit has wrapped around the cause. */
final class Failures {
    private Failures() {}

    static GarageException of(String reason) {
        return new GarageException(ErrorCode.WORKSPACE_ERROR, reason);
    }

    /** Whether we stopped the work ourselves, so that another attempt would end the same way. */
    static boolean isOurs(@Nullable Throwable failure) {
        return failure != null && (failure instanceof GarageException || isOurs(failure.getCause()));
    }

    static String reason(Throwable failure) {
        String outermost = null;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String known = switch (cause) {
                case GarageException ours -> ours.getMessage();
                case UnknownHostException _, UnresolvedAddressException _ -> "the host's name does not resolve";
                case SocketTimeoutException _ -> "it timed out waiting for the server";
                case TooLargeObjectInPackException _, LargeObjectException _ -> Budget.OBJECT_TOO_LARGE;
                case NoRemoteRepositoryException e -> "the repository was not found (" + e.getMessage() + ")";
                case FileSystemException e ->
                    "a file could not be read or written ("
                            + requireNonNullElse(e.getReason(), e.getClass().getSimpleName()) + ")";
                default -> null;
            };
            if (known != null) {
                return known;
            }
            if (outermost == null && !(cause instanceof ExecutionException || cause instanceof UncheckedIOException)) {
                outermost = cause.getMessage();
            }
        }
        return requireNonNullElse(outermost, failure.toString());
    }
}
