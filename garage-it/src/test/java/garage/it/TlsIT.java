package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** With OpenSSL's files, and curl as the client. */
class TlsIT {
    @AutoClose
    final Server server = new Server().file("garage.json", """
            {"tls": {"certificate": "live.crt", "key": "live.key"}, "gcIntervalMs": 100}""");

    @Test
    void servesAChainAndTakesUpARenewedOneWhileRunning() {
        sh("""
                new() { openssl req -nodes -days 90 -keyout $1.key -subj /CN=$1 "${@:2}"; }
                new root -x509 -newkey ed25519 -out root.crt
                new middle -x509 -newkey ed25519 -CA root.crt -CAkey root.key -out middle.crt
                for leaf in 'first rsa:2048' 'second ec -pkeyopt ec_paramgen_curve:P-256' 'third ed25519'; do
                  new ${leaf%% *} -x509 -newkey ${leaf#* } -CA middle.crt -CAkey middle.key -addext subjectAltName=IP:127.0.0.1 -out ${leaf%% *}.crt
                done
                openssl pkey -traditional -in first.key -out live.key
                cat first.crt middle.crt > live.crt""");
        String key = server.start().admin().headers().get("Authorization");
        String curl = "curl -sSf --cacert root.crt -H 'Authorization: " + key + "' " + server.url();

        assertThat(sh(curl + "/sessions -d '{\"sessionId\": \"s\"}'"))
                .contains(server.url().replace("https", "wss") + "/api/v1/sessions/s/events");
        assertThat(sh(curl + """
                /mcp --json '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "glorp_list_sessions", "arguments": {}}}'""")).contains("permission_mode");

        sh("cat second.crt middle.crt > next; mv next live.crt");
        Wait.until(
                "the warning", () -> server.log().contains("The old certificate stays in use. tls.key is not the key"));
        assertThat(sh(curl + "/health -v 2>&1")).contains("CN=first");

        sh("openssl pkey -traditional -in second.key -out live.key");
        Wait.until("the renewal", () -> server.log().contains("The certificate is now CN=second"));
        assertThat(sh(curl + "/health -v 2>&1")).contains("CN=second");

        sh("cat third.crt middle.crt > live.crt; cp third.key live.key");
        Wait.until("the renewal", () -> server.log().contains("The certificate is now CN=third"));
        assertThat(sh(curl + "/health -v 2>&1")).contains("CN=third");
    }

    @Test
    void filesThatCannotBeUsedStopTheStart() {
        assertThat(refusal()).contains("tls.certificate", "is missing");

        sh("openssl req -x509 -newkey ed25519 -passout pass:secret -keyout live.key -out live.crt -subj /CN=a");
        assertThat(refusal()).contains("tls.key", "passphrase");

        server.env("GLORP_GARAGE_TLS_KEY", "/opt/garage/live.key");
        assertThat(refusal()).contains("every sandbox can read");
    }

    private String refusal() {
        var exit = server.cli("serve", "--port", "0");
        assertThat(exit.code()).isEqualTo(1);
        assertThat(exit.err()).hasLineCount(1);
        return exit.err();
    }

    private String sh(String script) {
        var builder = new ProcessBuilder("bash", "-ec", script)
                .directory(server.data().toFile());
        builder.environment().keySet().retainAll(Set.of("PATH"));
        return Programs.run(builder);
    }
}
