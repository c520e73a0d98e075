package garage.it;

import static garage.it.BundleDelegator.DONE;
import static garage.it.BundleDelegator.assertVerdict;
import static garage.it.BundleDelegator.awaitResult;
import static garage.it.BundleDelegator.readLog;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The set-up of each tree that a delegation tests: what it starts from, and what it may reach. */
class SetupIT {
    private static final String PASSWORD = "password";
    private static final String TOKEN = "registry-token-value";

    @AutoClose
    final Server server = new Server().env("GLORP_GARAGE_ALLOW_PRIVATE_HOSTS", "127.0.0.1,localhost");

    @Test
    void theTestsSeeWhatTheSetupInstalledFromThePatchedTreeAndItsChangesAreNotInThePatch() {
        var delegator = new BundleDelegator(server.start().admin());
        String bundle = delegator.uploadBundle(Map.of("source", "valid\n", "lock", "format 1\nalpha\n"));
        // As a package manager does, it installs only what is not installed yet.
        Object[] params = {
            "setup_command",
                    "test -e ~/installed || cp source ~/installed; sed -i 's/format 1/format 2/' lock; touch generated",
            "test_command", "grep -qx valid ~/installed"
        };

        assertVerdict(delegator.runWorker(bundle, "echo broken > source", params), "tests_failed");

        var task = delegator.submitTask(
                bundle, List.of(Step.bash("echo beta >> lock; echo broken > ~/installed"), DONE), params);
        assertVerdict(awaitResult(task), "success");
        assertThat(delegator.api().get(task.route("/patch")).text())
                .contains(" format 1\n alpha\n+beta\n")
                .doesNotContain("generated");
    }

    @Test
    void aPatchedSetupReachesOnlyTheRecordedHostsAndTheWorkerOnlyIfAllowed() {
        try (var registry = new MockServer(exchange -> MockServer.reply(exchange, 200, "text/plain", "downloaded\n"))) {
            var delegator = new BundleDelegator(server.start().admin());
            String download = "curl -fsS " + registry.url();
            String bundle = delegator.uploadBundle(Map.of("install.sh", download + "\n"));
            Object[] params = {"setup_command", "sh install.sh", "test_command", "true"};

            assertVerdict(
                    delegator.runWorker(bundle, "echo '" + download + "/other' >> install.sh", params), "success");
            var elsewhere = delegator.runWorker(bundle, "sed -i s/127.0.0.1/localhost/ install.sh", params);
            assertVerdict(elsewhere, "tests_failed");
            assertThat(elsewhere.at("/test_results/tail").asString()).contains("limited to 127.0.0.1");

            String install = download + " -o dependency";
            assertVerdict(delegator.runWorker(bundle, install, params), "no_changes");
            assertVerdict(
                    delegator.runWorker(
                            bundle,
                            install,
                            "setup_command",
                            "sh install.sh",
                            "test_command",
                            "true",
                            "allow_installs",
                            true),
                    "success");
        }
    }

    @Test
    void aPatchedSetupCanDownloadWithASecretButNeitherReadItNorUploadWithIt() throws Exception {
        var requests = new CopyOnWriteArrayList<String>();
        var registry = startTlsServer(exchange -> {
            requests.add(exchange.getRequestMethod() + " "
                    + exchange.getRequestHeaders().getFirst("Authorization"));
            MockServer.reply(exchange, 200, "text/plain", "ok\n");
            exchange.close();
        });
        try {
            String url = "https://127.0.0.1:" + registry.getAddress().getPort();
            var admin = server.template("private", """
                            {"params": [{"name": "TOKEN", "secret": true}],
                             "steps": [{"type": "shell", "command": "TOKEN={param:TOKEN} sh -e install.sh"}]}""").start().admin();
            Path repository = Path.of(Programs.toyRepo(server.root.resolve("repository")));
            Files.writeString(
                    repository.resolve("install.sh"), "curl -fsSk -H \"Authorization: Bearer $TOKEN\" " + url + "\n");
            Programs.run(new ProcessBuilder(
                            "sh", "-ec", "git add .; git -c user.name=t -c user.email=t@example.com commit -qm Install")
                    .directory(repository.toFile()));
            admin.post(
                            "/repos",
                            "name",
                            "private",
                            "path",
                            repository.toString(),
                            "template",
                            "private",
                            "params",
                            Json.of("TOKEN", TOKEN),
                            "test_command",
                            "true")
                    .expect(201);
            String script = """
                    curl -fsS -H "Authorization: Bearer $TOKEN" %1$s
                    curl -fsS -u "user:$TOKEN" %1$s
                    curl -fsS -X PUT -H "Authorization: Bearer $TOKEN" %1$s
                    echo "$TOKEN" | tr a-z A-Z
                    """.formatted(url);

            var task = admin.task(
                    DelegationIT.request(Json.of("repo", "private")), Task.write("install.sh", script), DONE);

            assertVerdict(awaitResult(task), "success");
            assertThat(requests)
                    .hasSize(4)
                    .startsWith(
                            "GET Bearer " + TOKEN,
                            "GET Bearer " + TOKEN,
                            "GET Basic " + Base64.getEncoder().encodeToString(("user:" + TOKEN).getBytes(UTF_8)));
            assertThat(requests.getLast()).startsWith("PUT Bearer ").doesNotContain(TOKEN);
            assertThat(readLog(task, "setup_log")).contains("GARAGE").doesNotContainIgnoringCase(TOKEN);
        } finally {
            registry.stop(0);
        }
    }

    @Test
    void npmDependenciesAreDetectedAndInstalledForEachTree() {
        var delegator = new BundleDelegator(server.start().admin());
        String bundle = delegator.uploadBundle(Map.of(
                "package.json",
                        "{\"scripts\": {\"test\": \"node --test\"}, \"dependencies\": {\"answer\": \"file:library\"}}",
                ".npmrc", "install-links=true\noffline=true\n",
                ".gitignore", "node_modules\n",
                "library/package.json", "{\"name\": \"answer\", \"version\": \"1.0.0\"}",
                "library/index.js", "module.exports = 1;\n",
                "answer.test.js",
                        "require('node:test')('answer', () => require('node:assert').equal(require('answer'), 2));\n"));
        String fix = "echo 'module.exports = 2;' > library/index.js";

        assertVerdict(delegator.runWorker(bundle, fix), "success");
        var withoutSetup = delegator.runWorker(bundle, fix, "setup_command", "none");
        assertVerdict(withoutSetup, "environment_error");
        assertThat(withoutSetup.get("message").asString()).contains("Cannot find module 'answer'");
    }

    @Test
    void mavenReachesAMirrorOnTheHostsLoopbackIfThatIsAllowed() {
        String parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>";
        String parentPom =
                "<project><modelVersion>4.0.0</modelVersion>" + parent + "<packaging>pom</packaging></project>";
        try (var mirror = new MockServer(exchange -> MockServer.reply(
                exchange, exchange.getRequestURI().getPath().endsWith(".pom") ? 200 : 404, "text/xml", parentPom))) {
            var delegator = new BundleDelegator(server.start().admin());
            String bundle = delegator.uploadBundle(Map.of("pom.xml", """
                    <project><modelVersion>4.0.0</modelVersion><parent>%s</parent>
                    <artifactId>app</artifactId><packaging>pom</packaging>
                    <repositories><repository><id>central</id><url>%s</url></repository></repositories></project>""".formatted(parent, mirror.url())));

            assertVerdict(
                    delegator.runWorker(bundle, "touch notes", "test_command", "mvn --offline validate"), "success");
        }
    }

    /** The server under test trusts its certificate, and a sandbox does not. */
    private HttpsServer startTlsServer(HttpHandler handler) throws Exception {
        Path file = server.root.resolve("registry.p12");
        Programs.run(new ProcessBuilder(
                Path.of(Server.JAVA).resolveSibling("keytool").toString(),
                "-genkeypair",
                "-keyalg",
                "EC",
                "-dname",
                "CN=registry",
                "-ext",
                "san=ip:127.0.0.1",
                "-keystore",
                file.toString(),
                "-storepass",
                PASSWORD));
        server.program.addAll(
                1, List.of("-Djavax.net.ssl.trustStore=" + file, "-Djavax.net.ssl.trustStorePassword=" + PASSWORD));
        var keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keyManagers.init(KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
        var context = SSLContext.getInstance("TLS");
        context.init(keyManagers.getKeyManagers(), null, null);
        var tlsServer = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", handler);
        tlsServer.setHttpsConfigurator(new HttpsConfigurator(context));
        tlsServer.start();
        return tlsServer;
    }
}
