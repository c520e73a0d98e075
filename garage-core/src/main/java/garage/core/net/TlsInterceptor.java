package garage.core.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.Ids;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** Terminates one sandbox's TLS connections, with a certificate authority that exists only in memory. Thread-safe. */
public final class TlsInterceptor {
    /** Of the Java trust store, which holds only a public certificate. */
    public static final String TRUST_STORE_PASSWORD = "garage";

    private static final X500Name AUTHORITY_NAME = new X500Name("CN=Garage sandbox authority");
    private static final Duration VALIDITY = Duration.ofDays(7);

    private final KeyPair authorityKeys;
    private final KeyPair serverKeys;
    private final Certificate authority;

    TlsInterceptor() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            authorityKeys = generator.generateKeyPair();
            serverKeys = generator.generateKeyPair();
            authority = signCertificate(startCertificate(AUTHORITY_NAME, authorityKeys)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)));
        } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
            throw new IllegalStateException("Cannot create a certificate authority", e);
        }
    }

    /** The authority's certificate. */
    public byte[] encodePem() {
        try {
            String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(authority.getEncoded());
            return ("-----BEGIN CERTIFICATE-----\n" + body + "\n-----END CERTIFICATE-----\n").getBytes(UTF_8);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Cannot encode the authority's certificate", e);
        }
    }

    /** The authority's certificate, as a PKCS #12 trust store. */
    public byte[] encodeTrustStore() {
        try {
            var store = createKeyStore();
            store.setCertificateEntry("garage", authority);
            var bytes = new ByteArrayOutputStream();
            store.store(bytes, TRUST_STORE_PASSWORD.toCharArray());
            return bytes.toByteArray();
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("Cannot encode the authority's trust store", e);
        }
    }

    /** Returns the server's end of a TLS connection to {@code host} over the given streams. */
    Socket acceptConnection(String host, InputStream input, OutputStream output) throws IOException {
        try {
            var name = new GeneralName(IPAddress.isValid(host) ? GeneralName.iPAddress : GeneralName.dNSName, host);
            var certificate = signCertificate(startCertificate(new X500Name("CN=Garage egress proxy"), serverKeys)
                    .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(name))
                    .addExtension(
                            Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth)));
            var store = createKeyStore();
            store.setKeyEntry(
                    "server", serverKeys.getPrivate(), new char[0], new Certificate[] {certificate, authority});
            var keyManagers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keyManagers.init(store, new char[0]);
            var context = SSLContext.getInstance("TLS");
            context.init(keyManagers.getKeyManagers(), null, null);
            return context.getSocketFactory().createSocket(new StreamSocket(input, output), null, true);
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException("Cannot create a certificate for " + host, e);
        }
    }

    private X509v3CertificateBuilder startCertificate(X500Name subject, KeyPair keys)
            throws GeneralSecurityException, IOException {
        var now = Instant.now();
        var extensions = new JcaX509ExtensionUtils();
        return new JcaX509v3CertificateBuilder(
                        AUTHORITY_NAME,
                        new BigInteger(1, Ids.randomBytes(16)),
                        Date.from(now.minus(Duration.ofHours(1))),
                        Date.from(now.plus(VALIDITY)),
                        subject,
                        keys.getPublic())
                .addExtension(
                        Extension.subjectKeyIdentifier, false, extensions.createSubjectKeyIdentifier(keys.getPublic()))
                .addExtension(
                        Extension.authorityKeyIdentifier,
                        false,
                        extensions.createAuthorityKeyIdentifier(authorityKeys.getPublic()));
    }

    private Certificate signCertificate(X509v3CertificateBuilder builder)
            throws GeneralSecurityException, OperatorCreationException {
        var signer = new JcaContentSignerBuilder("SHA256withECDSA").build(authorityKeys.getPrivate());
        return new JcaX509CertificateConverter().getCertificate(builder.build(signer));
    }

    private static KeyStore createKeyStore() throws GeneralSecurityException, IOException {
        var store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    /** The JDK layers TLS only over a {@link Socket}, which a Unix domain channel does not have. */
    private static final class StreamSocket extends Socket {
        private final InputStream input;
        private final OutputStream output;

        StreamSocket(InputStream input, OutputStream output) {
            this.input = input;
            this.output = output;
        }

        @Override
        public boolean isConnected() {
            return true;
        }

        @Override
        public InputStream getInputStream() {
            return input;
        }

        @Override
        public OutputStream getOutputStream() {
            return output;
        }

        @Override
        public void shutdownInput() {}

        @Override
        public void shutdownOutput() {}
    }
}
