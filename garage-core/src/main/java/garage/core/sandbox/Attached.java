package garage.core.sandbox;

import java.io.InputStream;
import java.io.OutputStream;

/** A command in a sandbox whose stdin and stdout the server holds. Its stderr and exit code are the job's. */
public record Attached(Job job, InputStream stdout, OutputStream stdin, Sandbox.Registration connection)
        implements AutoCloseable {
    /** Kills it, without waiting. */
    @Override
    public void close() {
        connection.close();
        job.signal();
    }
}
