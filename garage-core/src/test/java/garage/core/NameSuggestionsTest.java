package garage.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class NameSuggestionsTest {
    private static final List<String> NAMES = List.of("scopes", "name", "namespace", "permission_mode", "network");

    @Test
    void findsTheNearestName() {
        assertThat(NameSuggestions.findNearest("scope", NAMES)).contains("scopes");
        assertThat(NameSuggestions.findNearest("nmae", NAMES)).contains("name");
        assertThat(NameSuggestions.findNearest("namespaces", NAMES)).contains("namespace");
        assertThat(NameSuggestions.findNearest("permissionMode", NAMES)).contains("permission_mode");
        assertThat(NameSuggestions.findNearest("network_access", NAMES)).contains("network");
    }

    @Test
    void suggestsNothingForAnUnrelatedName() {
        assertThat(NameSuggestions.findNearest("budget", NAMES)).isEmpty();
        assertThat(NameSuggestions.findNearest("x".repeat(1_000_000), NAMES)).isEmpty();
        assertThat(NameSuggestions.describeUnknown("budget", List.of("b", "a")))
                .isEqualTo("is not known; the names here are a, b");
    }
}
