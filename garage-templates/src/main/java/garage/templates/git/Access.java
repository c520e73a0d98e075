package garage.templates.git;

import garage.core.Secret;
import garage.core.net.Http;
import org.jspecify.annotations.Nullable;

/**
 * How a remote may be reached.
 *
 * @param origin the client for the URL's own scheme, host and port
 * @param elsewhere the guarded client for any other that a redirect, a submodule or an LFS reply names
 * @param trusted whether the operator wrote the URL, which may then be a local path or SSH
 * @param token sent to the origin only, in place of any credentials in the URL
 */
public record Access(
        Http origin,
        Http elsewhere,
        boolean trusted,
        @Nullable Secret token) {
    @Override
    public String toString() {
        return "Access[" + (trusted ? "trusted" : "untrusted") + (token == null ? "" : ", with a token") + "]";
    }
}
