package garage.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import garage.server.settings.Operations;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;

/** A certificate chain and its private key, read from PEM files and checked against each other. */
public record Certificate(List<X509Certificate> chain, PrivateKey key) {
    private static final int MAX_BYTES = 1 << 20;

    /** The store exists only in memory. */
    static final String PASSWORD = "garage";

    public static Certificate read(Operations.Tls files) {
        try {
            var chain = new ArrayList<X509Certificate>();
            for (var block : blocks("tls.certificate", files.certificate())) {
                if (block instanceof X509CertificateHolder holder) {
                    chain.add(new JcaX509CertificateConverter().getCertificate(holder));
                }
            }
            if (chain.isEmpty()) {
                throw GarageException.invalid("tls.certificate: " + files.certificate() + " holds no PEM certificate");
            }
            var certificate = new Certificate(chain, key(files.key()));
            if (!certificate.fitsItsKey()) {
                throw GarageException.invalid(
                        "tls.key is not the key of the first certificate in " + files.certificate());
            }
            return certificate;
        } catch (GeneralSecurityException | IOException e) {
            throw GarageException.invalid("tls needs an RSA, EC or Ed25519 certificate and key: " + e.getMessage());
        }
    }

    public Instant expiry() {
        return chain.getFirst().getNotAfter().toInstant();
    }

    KeyStore store() {
        try {
            var store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("garage", key, PASSWORD.toCharArray(), chain.toArray(X509Certificate[]::new));
            return store;
        } catch (GeneralSecurityException | IOException e) {
            throw GarageException.invalid(
                    "tls.certificate must hold the server's certificate, then each issuer in turn: " + e.getMessage());
        }
    }

    @Override
    public String toString() {
        return chain.getFirst().getSubjectX500Principal() + ", valid until " + expiry();
    }

    private boolean fitsItsKey() throws GeneralSecurityException {
        var signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        try {
            signature.initVerify(chain.getFirst().getPublicKey());
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException e) {
            return false; // It is of another kind or size.
        }
    }

    private static PrivateKey key(Path file) throws IOException {
        for (var block : blocks("tls.key", file)) {
            if ((block instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : block) instanceof PrivateKeyInfo info) {
                return new JcaPEMKeyConverter().getPrivateKey(info);
            }
        }
        throw GarageException.invalid("tls.key: " + file + " holds no PEM private key, or only one with a passphrase");
    }

    private static List<Object> blocks(String setting, Path file) {
        String text;
        try (var in = Files.newInputStream(file)) {
            text = new String(in.readNBytes(MAX_BYTES), ISO_8859_1);
        } catch (IOException e) {
            throw GarageException.invalid(setting + ": " + file + " is missing, or this user may not read it");
        }
        try (var parser = new PEMParser(new StringReader(text))) {
            var blocks = new ArrayList<>();
            for (Object block; (block = parser.readObject()) != null; ) {
                blocks.add(block);
            }
            return blocks;
        } catch (IOException | RuntimeException e) {
            throw GarageException.invalid(setting + ": " + file + " is damaged"); // The cause might quote the key.
        }
    }
}
