package garage.core.model;

import static garage.core.model.MockProvider.json;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import garage.core.JsonInput;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.store.Cipher;
import garage.core.store.DataDirectory;
import garage.core.store.Vault;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A default namespace and a tenant, with every known provider at one mock. Only the mocks' ports are allowed to tenants. */
abstract class ModelBench {
    static final Briefing BRIEFING =
            new Briefing(new Prompt("Work.", List.of(new ToolSpec("ls", "Lists", "{\"type\":\"object\"}"))), "Here.");

    final MockProvider operators = new MockProvider();
    final MockProvider other = new MockProvider();
    final Conversation conversation = new Conversation();
    final List<String> heard = new ArrayList<>();
    final List<String> billed = new ArrayList<>();
    final List<Usage> used = new ArrayList<>();
    final Meter meter = (model, _) -> (usage, estimated) -> {
        billed.add(model.name() + (usage == null ? " free" : estimated ? " estimated" : " counted"));
        used.add(usage);
    };
    final Http http = new Http(Map.of(), new AddressGuard(Network.PUBLIC, List.of(other.host()), _ ->
            new InetAddress[] {InetAddress.getLoopbackAddress()}));

    DataDirectory data;
    NamespaceModels garage;
    NamespaceModels tenant;

    @BeforeEach
    void open(@TempDir Path folder) {
        data = new DataDirectory(folder.resolve("data"));
        start(new ModelChoice(null, null));
        conversation.add(new Message.User("Hello", List.of()));
    }

    @AfterEach
    void close() {
        http.close();
        operators.close();
        other.close();
        data.close();
    }

    void start(ModelChoice defaults) {
        start(defaults, Map.of());
    }

    void start(ModelChoice defaults, Map<String, String> extraVariables) {
        var variables = new HashMap<>(Map.of("OPENAI_API_KEY", "operators-key"));
        variables.putAll(extraVariables);
        Provider.KNOWN.forEach(provider -> variables.put(provider.variable("BASE_URL"), operators.url() + "/v1"));
        var models = new Models(
                new ModelSettings(defaults, 32_768, Duration.ofSeconds(20)),
                variables,
                http,
                (vendor, name) -> (vendor + "/" + name).equals("openai/listed")
                        ? new TokenLimits(400_000, 16_384)
                        : TokenLimits.UNKNOWN,
                Set.of("opencode"));
        var cipher = new Cipher(data);
        garage = models.of(new Vault(data.database("default"), cipher), null);
        tenant = models.of(new Vault(data.database("acme"), cipher), () -> garage);
    }

    static Providers.Shown provider(NamespaceModels in, boolean byAdmin, String fields) {
        return in.providers().put(JsonInput.bind(json("{" + fields + "}"), Providers.Change.class), byAdmin);
    }

    static String profile(NamespaceModels in, String provider, String model, String more) {
        return in.profiles()
                .put(JsonInput.bind(
                        json("{'providerId':'%s','model':'%s'%s}"
                                .formatted(provider, model, more.isEmpty() ? "" : "," + more)),
                        Profile.Draft.class))
                .id();
    }

    static Model on(NamespaceModels in, String profile) {
        return in.resolve(new ModelChoice(null, null, profile), null);
    }

    Message.Reply ask(Model model) throws InterruptedException {
        return ask(model, BRIEFING, meter);
    }

    Message.Reply ask(Model model, Briefing briefing, Meter through) throws InterruptedException {
        var listener = new Model.Listener() {
            @Override
            public void heard() {}

            @Override
            public void text(String delta) {
                heard.add(delta);
            }

            @Override
            public void retrying(int attempt, Duration wait, Failure cause) {
                heard.add("retry " + cause.kind());
            }

            @Override
            public void fellBack(ModelInfo from, ModelInfo to, Failure cause) {
                heard.add(from.name() + " to " + to.name() + " " + cause.kind());
            }
        };
        return model.reply(briefing, conversation, listener, through);
    }

    ModelException failure(Model model) {
        return catchThrowableOfType(ModelException.class, () -> ask(model));
    }
}
