package garage.core;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretDetectorTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            NPM_TOKEN=abc-123 npm ci                           | NPM_TOKEN=*** npm ci
            echo //host.example/:_authToken=abc123 > .npmrc    | echo //host.example/:_authToken=*** > .npmrc
            login --password 'abc123' --user ada               | login --password '***' --user ada
            curl -H "Authorization: Bearer abc.123" a.example  | curl -H "Authorization: Bearer ***" a.example
            echo '{"apiKey": "abc123"}'                        | echo '{"apiKey": "***"}'
            git clone https://abc123@a.example/r               | git clone https://***@a.example/r
            git clone https://x-access-token:abc@a.example/r   | git clone https://x-access-token:***@a.example/r
            git clone https://abc123:x-oauth-basic@a.example/r | git clone https://***:x-oauth-basic@a.example/r
            echo ghp_0123456789abcdefghijklmn > file           | echo *** > file
            """)
    void masksLiteralSecrets(String text, String expected) {
        assertThat(SecretDetector.mask(text)).isEqualTo(expected);
        assertThat(SecretDetector.mask(expected)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TOKEN=$OTHER npm ci",
                "echo token={param:TOKEN} {env:API_KEY}",
                "git clone https://{param:TOKEN}@a.example/r ssh://git@a.example/r",
                "git clone https://user:{env:TOKEN}@a.example/r",
                "tool --key ./id.pem --token-file secrets.txt --auth=false",
                "NODE_ENV=production AUTHOR=ada KEYBOARD=dvorak make"
            })
    void leavesOtherTextUnchanged(String text) {
        assertThat(SecretDetector.mask(text)).isEqualTo(text);
    }

    @Test
    void masksKeysInUrls() {
        assertThat(SecretDetector.maskUrl("https://ada:pw@a.example/s/0123456789abcdefABCDEF/mcp?k=v&t={param:T}"))
                .isEqualTo("https://***@a.example/s/***/mcp?k=***&t={param:T}");
    }

    @Test
    void judgesAVariableByItsNameAndValue() {
        assertThat(SecretDetector.findInVariable("DEPLOY_KEY", "two words")).containsExactly(Secret.of("two words"));
        assertThat(SecretDetector.findInVariable("DATABASE_URL", "postgres://ada:pw123456@db.example/shop"))
                .containsExactly(Secret.of("pw123456"));
        assertThat(SecretDetector.findInVariable("NODE_ENV", "production")).isEmpty();
        assertThat(SecretDetector.findInVariable("ISSUE_KEY", "SHOP-1234")).isEmpty();
        assertThat(SecretDetector.findInVariable("COMMIT", "a1".repeat(20))).isEmpty();
        assertThat(SecretDetector.findInVariable("SSH_KEY", "/home/agent/id")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"key", "key=", "a=", "://", "--key ", "sk-", "Bearer ", "=", "/", "token:@"})
    void handlesLongRepetitiveText(String unit) {
        String text = unit.repeat(200_000) + " end";

        assertThat(SecretDetector.maskUrl(text)).isNotEmpty();
    }
}
