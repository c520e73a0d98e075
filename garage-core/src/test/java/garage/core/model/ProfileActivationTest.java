package garage.core.model;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.Json;
import garage.core.store.Cipher;
import garage.core.store.SecretParts;
import garage.core.store.Vault;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ProfileActivationTest extends ModelBench {
    @Test
    void storingProfileKeepsDefaultModel() {
        String environmentModel = resolveDefaultName();
        profile(garage, "openai", "shared", "");
        profile(tenant, "openai", "own", "");
        profile(tenant, "openai", "own", "'label':'Replaced'");

        assertThat(resolveDefaultName()).isEqualTo(environmentModel);
        assertThat(tenant.profiles().active()).isNull();

        profile(garage, "openai", "shared", "'activate':true");
        profile(tenant, "openai", "second", "");
        assertThat(resolveDefaultName()).isEqualTo("shared");
    }

    @Test
    void activatesFirstProfileIfThereIsNoOtherModel() {
        start(ModelChoice.DEFAULT, Map.of("OPENAI_API_KEY", ""));
        provider(garage, true, "'id':'openai','apiKey':'k'");

        profile(tenant, "openai", "first", "");
        profile(tenant, "openai", "second", "");
        profile(garage, "openai", "shared", "");

        assertThat(resolveDefaultName()).isEqualTo("first");
    }

    @Test
    void keepsOldestProfileActiveInDataOfEarlierVersion() {
        profile(tenant, "openai", "oldest", "");
        var stored = Json.object().putNull("activeId");
        stored.set("profiles", Json.tree(tenant.profiles().list()));
        new Vault(data.database("acme"), new Cipher(data))
                .put(new Vault.Key<>("model_profiles", JsonNode.class, SecretParts.NONE), stored);
        start(ModelChoice.DEFAULT);
        assertThat(resolveDefaultName()).isEqualTo("oldest");

        profile(tenant, "openai", "newer", "");
        start(ModelChoice.DEFAULT);
        assertThat(resolveDefaultName()).isEqualTo("oldest");
    }

    private String resolveDefaultName() {
        return tenant.resolve(ModelChoice.DEFAULT, null).info().name();
    }
}
