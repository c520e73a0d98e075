package garage.templates.companion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokenPermissionsTest {
    @Test
    void requestsLowerOfConfiguredAndGrantedLevels() {
        var permissions = TokenPermissions.parse("Contents: write, pull-requests:read,issues:write", "VARIABLE");

        assertThat(permissions.limitTo(Map.of("contents", "read", "pull_requests", "write", "secrets", "write")))
                .isEqualTo(Map.of("contents", "read", "pull_requests", "read", "metadata", "read"));
        assertThat(permissions.limitTo(Map.of("secrets", "write"))).isEqualTo(Map.of("metadata", "read"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"contents", "contents:all", ":read", "contents:read,"})
    void rejectsInvalidList(String text) {
        assertThatThrownBy(() -> TokenPermissions.parse(text, "VARIABLE")).hasMessageContaining("VARIABLE");
    }
}
