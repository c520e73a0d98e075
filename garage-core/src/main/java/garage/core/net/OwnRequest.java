package garage.core.net;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A request that a sandbox makes of Garage itself. Nothing in it is to be trusted. */
public interface OwnRequest {
    String method();

    /** With its query. */
    String path();

    /** Empty if absent. */
    String header(String name);

    /** For a request that declares no body, all that the connection carries from here on. */
    InputStream body();

    /** Starts the reply, which ends when the handler returns. What is written goes out at once. */
    OutputStream reply(int status, String contentType) throws IOException;
}
