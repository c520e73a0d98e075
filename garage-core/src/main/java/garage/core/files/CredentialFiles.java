package garage.core.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Recognizes files that usually hold credentials. */
public final class CredentialFiles {
    private static final int MAX_INSPECTED_BYTES = 64 * 1024;
    private static final Pattern CREDENTIAL_NAME = Pattern.compile(
            "\\.env.*|.+\\.env|[._]netrc|\\.git-credentials|\\.pypirc|\\.pgpass|\\.?credentials(\\.(toml|json))?"
                    + "|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\\.(p12|pfx|ppk|jks|keystore)",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
    private static final Pattern TEMPLATE_NAME =
            Pattern.compile(".*[._-](example|sample|template|dist)(\\.env)?", Pattern.CASE_INSENSITIVE);
    /** Names that are a private key in some projects and not in others. A key often has no extension. */
    private static final Pattern POSSIBLE_KEY_NAME =
            Pattern.compile("[^.]+|.+\\.(pem|key|p8|asc|json|txt)", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern PRIVATE_KEY_HEADER = Pattern.compile("-----BEGIN [A-Z ]{0,20}PRIVATE KEY");
    /** A literal value, as opposed to a reference to an environment variable. */
    private static final Pattern REGISTRY_TOKEN =
            Pattern.compile("(_authToken|_auth|_password|npmAuthToken|npmAuthIdent) ?(=|: )(?! ?\"?\\$)");

    private CredentialFiles() {}

    /** Decides by the name of {@code file} and, where that is ambiguous, by its first 64 KiB. */
    public static boolean isCredential(Path file) {
        String name = String.valueOf(file.getFileName());
        if (name.equals(".npmrc") || name.equals(".yarnrc.yml")) {
            return REGISTRY_TOKEN.matcher(readPrefix(file)).find();
        }
        return hasCredentialName(name)
                || (POSSIBLE_KEY_NAME.matcher(name).matches()
                        && PRIVATE_KEY_HEADER.matcher(readPrefix(file)).find());
    }

    public static boolean hasCredentialName(String name) {
        return CREDENTIAL_NAME.matcher(name).matches()
                && !TEMPLATE_NAME.matcher(name).matches();
    }

    /** Returns the first 64 KiB of {@code file}, or "" if it is not a readable regular file. */
    public static String readPrefix(Path file) {
        if (!Files.isRegularFile(file)) {
            return "";
        }
        try (var input = Files.newInputStream(file)) {
            return new String(input.readNBytes(MAX_INSPECTED_BYTES), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
