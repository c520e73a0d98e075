package garage.core.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.Json;
import garage.core.Secret;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CustomHeadersTest extends ModelBench {
    private final String otherUrl = "'baseURL':'" + other.url() + "/v1'";

    @BeforeEach
    void startWithHeaders() {
        start(
                ModelChoice.DEFAULT,
                Map.of(
                        "GROQ_API_KEY",
                        "groq-key",
                        "OPENAI_CUSTOM_HEADERS",
                        "\ufeffX-Gateway: Bearer gateway:token\r\n\r\nOpenAI-Project : project-1\n"));
    }

    @Test
    void sendsEnvironmentHeadersOnlyToTheirProvider() {
        assertThat(captureHeaders(operators, "openai"))
                .containsEntry("x-gateway", "Bearer gateway:token")
                .containsEntry("openai-project", "project-1");
        assertThat(captureHeaders(operators, "groq")).doesNotContainKey("x-gateway");
        provider(tenant, false, "'id':'copy','basedOn':'openai','apiKey':'k'");
        assertThat(captureHeaders(operators, "copy")).doesNotContainKey("x-gateway");
        provider(tenant, true, "'id':'openai'," + otherUrl);
        assertThat(captureHeaders(other, "openai")).doesNotContainKey("x-gateway");
    }

    @Test
    void omitsAccountHeadersWithAnotherKey() {
        failure(tenant.resolve(ModelChoice.DEFAULT, new Credentials("openai", Secret.of("session-key"), null)));

        assertThat(operators.last().headers()).containsKey("x-gateway").doesNotContainKey("openai-project");
    }

    @Test
    void sendsHeadersWhenListingModels() {
        operators.answers(200, "{'data':[]}");
        tenant.providers().modelsOf("openai");

        assertThat(operators.last().headers()).containsKey("x-gateway");
    }

    @Test
    void redactsHeaderValuesInErrors() {
        operators.answers(401, "{'error':{'message':'Invalid gateway:token for project-1'}}");

        assertThat(failure(tenant.resolve(ModelChoice.DEFAULT, null)).failure().detail())
                .isEqualTo("Invalid *** for ***");
    }

    @Test
    void keepsStoredHeadersUntilRemovedOrMoved() {
        String headers = "'id':'p','headers':{'X-Team':'stored-value'}";
        var shown = provider(tenant, true, headers + "," + otherUrl);
        provider(tenant, false, "'id':'p','contextLimit':9000");
        start(ModelChoice.DEFAULT);

        assertThat(Json.text(shown)).contains("x-team").doesNotContain("stored-value");
        assertThat(captureHeaders(other, "p")).containsEntry("x-team", "stored-value");
        provider(tenant, true, "'id':'p','headers':{}");
        assertThat(captureHeaders(other, "p")).doesNotContainKey("x-team");
        provider(tenant, true, headers);
        provider(tenant, false, "'id':'p','baseURL':'" + other.url() + "/moved'");
        assertThat(captureHeaders(other, "p")).doesNotContainKey("x-team");
    }

    @Test
    void sendsNoOtherCallersSecretWithTenantHeaders() {
        provider(garage, true, "'id':'p','apiKey':'admin-key','headers':{'X-Admin':'admin-value'}," + otherUrl);
        provider(tenant, false, "'id':'p','headers':{'X-Route':'elsewhere'}");

        assertThat(captureHeaders(other, "p")).containsKey("x-route").doesNotContainKeys("authorization", "x-admin");
        assertThatThrownBy(() -> provider(tenant, true, "'id':'p','apiKey':'admin-key'"))
                .hasMessageContaining("Send `headers`");

        provider(tenant, false, "'id':'openai','apiKey':'k','headers':{'X-Route':'elsewhere'}");
        assertThat(failure(on(tenant, profile(tenant, "openai", "m", "")))).hasMessageContaining("not allowed");
        assertThat(operators.seen).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"secret-value", "Host: secret-value", "a b: secret-value", "X: secret-valué", "X:", "X: 1\nx: 2"
            })
    void rejectsInvalidHeadersWithoutQuotingValues(String text) {
        assertThatThrownBy(() -> start(ModelChoice.DEFAULT, Map.of("GROQ_CUSTOM_HEADERS", text)))
                .hasMessageContaining("GROQ_CUSTOM_HEADERS")
                .hasMessageNotContaining("secret-val");
    }

    private Map<String, String> captureHeaders(MockProvider recipient, String providerId) {
        recipient.seen.clear();
        failure(tenant.resolve(new ModelChoice(providerId, "m"), null));
        return recipient.last().headers();
    }
}
