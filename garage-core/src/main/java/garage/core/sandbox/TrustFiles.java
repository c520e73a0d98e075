package garage.core.sandbox;

import garage.core.files.Folder;
import garage.core.net.TlsInterceptor;
import java.util.List;
import java.util.Map;

/** Makes the usual tools in a sandbox trust the authority of a {@link TlsInterceptor}. */
final class TrustFiles {
    private static final String PEM_PATH = ".garage-trust/authority.pem";
    private static final String TRUST_STORE_PATH = ".garage-trust/authority.p12";
    private static final List<String> PEM_VARIABLES = List.of(
            "SSL_CERT_FILE",
            "NODE_EXTRA_CA_CERTS",
            "REQUESTS_CA_BUNDLE",
            "PIP_CERT",
            "CURL_CA_BUNDLE",
            "GIT_SSL_CAINFO",
            "CARGO_HTTP_CAINFO");

    private TrustFiles() {}

    static void writeFiles(Folder home, TlsInterceptor interceptor) {
        home.create();
        home.write(PEM_PATH, interceptor.encodePem(), null);
        home.write(TRUST_STORE_PATH, interceptor.encodeTrustStore(), null);
    }

    static void addVariables(Map<String, String> environment) {
        String home = environment.get("HOME") + "/";
        PEM_VARIABLES.forEach(name -> environment.put(name, home + PEM_PATH));
        String options = "-Djavax.net.ssl.trustStore=" + home + TRUST_STORE_PATH
                + " -Djavax.net.ssl.trustStorePassword=" + TlsInterceptor.TRUST_STORE_PASSWORD;
        for (String name : List.of("MAVEN_OPTS", "GRADLE_OPTS")) {
            environment.merge(name, options, (existing, added) -> existing + " " + added);
        }
    }
}
