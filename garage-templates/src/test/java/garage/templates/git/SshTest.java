package garage.templates.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.command.AbstractCommandSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SshTest extends CloneFixture {
    private final String realHome = System.getProperty("user.home");
    private SshServer sshd;
    private Path keys;
    private String url;

    @BeforeEach
    void startSshd() throws Exception {
        keys = Files.createDirectories(temp.resolve("home/.ssh"));
        System.setProperty("user.home", keys.getParent().toString());
        var user = newKey(keys.resolve("id_ed25519"));
        var host = newKey(temp.resolve("host"));
        sshd = SshServer.setUpDefaultServer();
        sshd.setHost("127.0.0.1");
        sshd.setKeyPairProvider(KeyPairProvider.wrap(host));
        sshd.setPublickeyAuthenticator((_, key, _) -> KeyUtils.compareKeys(key, user.getPublic()));
        sshd.setCommandFactory((_, command) -> new UploadPack(command));
        sshd.start();
        know(host);
        url = "ssh://git@127.0.0.1:" + sshd.getPort() + app.folder();
    }

    @AfterEach
    void stopSshd() throws IOException {
        System.setProperty("user.home", realHome);
        sshd.stop(true);
    }

    @Test
    void clonesWithTheUsersKey() throws Exception {
        var lib = repo("lib.git");
        String pinned = lib.commit("f", "pinned");
        lib.commit("f", "later"); // So that the server refuses the commit by its id.
        app.submodule("lib", "lib", "../lib.git", pinned);

        assertThat(clone(remote(url, null, 1)).read("lib/f")).isEqualTo("pinned");
        assertThat(Clones.resolve(remote(url))).isEqualTo(app.head());
        failure(remote(url + "-missing")).contains("not found");
    }

    @Test
    void refusesAnUnknownHostWhateverTheConfigSays() throws Exception {
        Files.writeString(keys.resolve("config"), "Host *\n  StrictHostKeyChecking no\n");

        know(newKey(temp.resolve("another")));
        failure(remote(url)).contains("known_hosts");
        Files.delete(keys.resolve("known_hosts"));
        failure(remote(url)).contains("known_hosts");
        assertThat(keys.resolve("known_hosts")).doesNotExist();
    }

    @Test
    void saysWhenTheKeyIsRefused() throws Exception {
        newKey(keys.resolve("id_ed25519"));

        failure(remote(url)).contains("authentication failed");
    }

    @Test
    void stopsWhileTheServerIsSilent() throws Exception {
        var reached = new CountDownLatch(1);
        sshd.setCommandFactory((_, command) -> new AbstractCommandSupport(command, null) {
            @Override
            public void run() {
                reached.countDown();
            }
        });
        var clone = new FutureTask<>(() -> Clones.into(emptyFolder(), remote(url), ROOMY, PATIENT));
        var thread = Thread.startVirtualThread(clone);
        reached.await();
        thread.interrupt();

        assertThatThrownBy(clone::get).hasCauseInstanceOf(InterruptedException.class);
    }

    private void know(KeyPair host) throws IOException {
        Files.writeString(
                keys.resolve("known_hosts"),
                "[127.0.0.1]:" + sshd.getPort() + " " + PublicKeyEntry.toString(host.getPublic()) + "\n");
    }

    private static KeyPair newKey(Path file) throws Exception {
        var pair = KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256);
        try (var out = Files.newOutputStream(file)) {
            OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(pair, "test", null, out);
        }
        return pair;
    }

    private static final class UploadPack extends AbstractCommandSupport {
        UploadPack(String command) {
            super(command, null);
        }

        @Override
        public void run() {
            try {
                var process = Repo.process("upload-pack", getCommand().split("'", -1)[1])
                        .start();
                Threads.PLATFORM.execute(() -> relay(getInputStream(), process.getOutputStream()));
                relay(process.getInputStream(), getOutputStream());
                onExit(process.onExit().join().exitValue());
            } catch (IOException e) {
                onExit(1);
            }
        }

        private static void relay(InputStream in, OutputStream out) {
            var buffer = new byte[8192];
            try (out) {
                for (int count; (count = in.read(buffer)) >= 0; out.flush()) {
                    out.write(buffer, 0, count);
                }
            } catch (IOException e) {
                // The other side has hung up.
            }
        }
    }
}
