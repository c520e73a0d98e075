package garage.templates.git;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.transport.FetchConnection;
import org.eclipse.jgit.transport.PackParser;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.transport.TransportGitSsh;
import org.eclipse.jgit.transport.TransportHttp;
import org.eclipse.jgit.transport.URIish;
import org.jspecify.annotations.Nullable;

/** A repository behind HTTP or SSH. */
final class NetworkUpstream implements Upstream {
    private final Deque<Closeable> opened = new ArrayDeque<>();
    private final FetchConnection connection;
    private final Budget budget;

    NetworkUpstream(
            Location location,
            List<String> names,
            @Nullable GitDirectory into,
            @Nullable Integer depth,
            Requests requests)
            throws IOException {
        budget = requests.budget();
        try {
            var transport = transport(location, into, requests);
            opened.push(transport::close);
            transport.setDepth(depth);
            transport.setFetchThin(false);
            transport.setTagOpt(TagOpt.AUTO_FOLLOW);
            connection = transport.openFetch(List.of(), names.toArray(String[]::new));
            opened.push(connection::close);
        } catch (IOException | RuntimeException e) {
            close();
            throw location instanceof Location.Ssh ? explainSsh(e) : new IOException(e.getMessage(), e);
        }
    }

    @Override
    public Map<String, Ref> refs() {
        return connection.getRefsMap();
    }

    @Override
    public void fetch(Set<ObjectId> wanted) throws IOException {
        var wants = wanted.stream()
                .<Ref>map(id -> new ObjectIdRef.Unpeeled(Ref.Storage.NETWORK, id.name(), id))
                .toList();
        connection.fetch(budget, wants, Set.of());
    }

    @Override
    public void close() throws IOException {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    private Transport transport(Location location, @Nullable GitDirectory into, Requests requests) throws IOException {
        URIish uri;
        try {
            uri = new URIish(location.url() + (location instanceof Location.Web ? "/" : ""));
        } catch (URISyntaxException e) {
            throw Failures.of("the URL is not valid");
        }
        var transport = into == null ? Transport.open(uri) : Transport.open(receiver(into), uri);
        if (location instanceof Location.Web web && transport instanceof TransportHttp http) {
            var connections = new SmartHttp(web, requests);
            opened.push(connections::close);
            http.setHttpConnectionFactory(connections);
        } else if (location instanceof Location.Ssh && transport instanceof TransportGitSsh ssh) {
            opened.push(SshSessions.attachTo(ssh));
        } else { // JGit reads the URL differently, perhaps as a local path.
            transport.close();
            throw Failures.of("the URL is not valid");
        }
        return transport;
    }

    private Repository receiver(GitDirectory into) throws IOException {
        var repository = new FileRepository(into.builder()) {
            @Override
            public ObjectInserter newObjectInserter() {
                var inserter = super.newObjectInserter();
                return new ObjectInserter.Filter() {
                    @Override
                    protected ObjectInserter delegate() {
                        return inserter;
                    }

                    @Override
                    public PackParser newPackParser(InputStream in) throws IOException {
                        return new IncomingPack(getObjectDatabase(), in, into, budget);
                    }
                };
            }
        };
        opened.push(repository::close);
        return repository;
    }

    private static IOException explainSsh(Exception failure) {
        String message = String.valueOf(failure.getMessage());
        if (message.contains("Server key did not validate")) {
            return new IOException("the host's key is not the one in the server user's known_hosts, or is not there");
        }
        if (message.contains("Cannot log in")) {
            return new IOException("authentication failed: the host accepts none of the server user's SSH keys");
        }
        return new IOException(message, failure);
    }
}
