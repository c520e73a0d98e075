package garage.templates.git;

import java.io.Closeable;
import java.io.File;
import java.net.InetSocketAddress;
import java.security.PublicKey;
import java.util.List;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.eclipse.jgit.transport.CredentialsProvider;
import org.eclipse.jgit.transport.SshTransport;
import org.eclipse.jgit.transport.sshd.ServerKeyDatabase;
import org.eclipse.jgit.transport.sshd.SshdSessionFactory;

/** SSH as the server's user, by key, to hosts that are already known. The only class that names the SSH library. */
final class SshSessions extends SshdSessionFactory {
    private SshSessions() {
        super(null, null);
        var home = new File(System.getProperty("user.home"));
        setHomeDirectory(home);
        setSshDirectory(new File(home, ".ssh"));
    }

    /** Returns what to close after the transport. */
    static Closeable attachTo(SshTransport transport) {
        var sessions = new SshSessions();
        transport.setSshSessionFactory(sessions);
        return sessions;
    }

    @Override
    protected String getDefaultPreferredAuthentications() {
        return "publickey";
    }

    /** Strict, whatever {@code ~/.ssh/config} says. */
    @Override
    protected ServerKeyDatabase createServerKeyDatabase(File home, File sshDirectory) {
        var known = super.createServerKeyDatabase(home, sshDirectory);
        return new ServerKeyDatabase() {
            @Override
            public List<PublicKey> lookup(String host, InetSocketAddress address, Configuration config) {
                return known.lookup(host, address, config);
            }

            @Override
            public boolean accept(
                    String host,
                    InetSocketAddress address,
                    PublicKey key,
                    Configuration config,
                    CredentialsProvider provider) {
                return lookup(host, address, config).stream().anyMatch(listed -> KeyUtils.compareKeys(listed, key))
                        && known.accept(host, address, key, config, provider);
            }
        };
    }
}
