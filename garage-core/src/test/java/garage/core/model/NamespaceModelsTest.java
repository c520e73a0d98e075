package garage.core.model;

import static garage.core.model.MockProvider.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Secret;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamespaceModelsTest extends ModelBench {
    private static final ModelChoice ANY = new ModelChoice(null, null);
    private static final ModelChoice OPENAI = new ModelChoice("openai", "m");

    private final String elsewhere = "'baseURL':'" + other.url() + "'";

    @Test
    void anInheritedKeyGoesOnlyWhereAnAdminSent() throws Exception {
        provider(tenant, false, "'id':'openai','contextLimit':2000");
        assertThat(keyAt(operators, tenant.resolve(OPENAI, null))).isEqualTo("Bearer operators-key");
        provider(garage, true, "'id':'openai','apiKey':'garages-key'");
        assertThat(keyAt(operators, tenant.resolve(OPENAI, null))).isEqualTo("Bearer garages-key");
        provider(tenant, false, "'id':'openai'," + elsewhere);
        assertThat(keyAt(other, tenant.resolve(OPENAI, null))).isNull();
        other.answers(200, "{'data':[]}");
        tenant.providers().modelsOf("openai");
        assertThat(other.last().headers()).doesNotContainKey("authorization");
        assertThatThrownBy(() -> provider(tenant, true, "'id':'openai','apiKey':'admins-key'"))
                .hasMessageContaining("not given by an admin");
    }

    @Test
    void aKeyStaysBehindWhenSomeoneElseMovesItsProvider() throws Exception {
        provider(tenant, true, "'id':'p','apiKey':'admins-key','baseURL':'" + operators.url() + "'");
        assertThat(provider(tenant, false, "'id':'p','baseURL':'" + operators.url() + "/'")
                        .hasApiKey())
                .isTrue();
        assertThat(provider(tenant, false, "'id':'p'," + elsewhere).hasApiKey()).isFalse();
        assertThat(keyAt(other, on(tenant, profile(tenant, "p", "m", "")))).isNull();

        provider(tenant, true, "'id':'q','apiKey':'admins-key','basedOn':'groq'");
        assertThat(provider(tenant, false, "'id':'q','basedOn':'ollama'").hasApiKey())
                .isFalse();
        provider(tenant, false, "'id':'r','basedOn':'openai'");
        assertThatThrownBy(() -> tenant.resolve(new ModelChoice("r", "m"), null))
                .hasMessageContaining("no key for r");
    }

    @Test
    void aUrlFromTheDefaultNamespacesUsersGetsNoOneElsesKey() throws Exception {
        provider(garage, false, "'id':'openai'," + elsewhere);
        assertThat(keyAt(other, tenant.resolve(OPENAI, null))).isNull();
        assertThat(keyAt(operators, tenant.resolve(ANY, new Credentials("openai", Secret.of("sessions-key"), "m"))))
                .isEqualTo("Bearer sessions-key");
        provider(tenant, false, "'id':'openai','apiKey':'tenants-key'");
        assertThat(keyAt(operators, tenant.resolve(OPENAI, null))).isEqualTo("Bearer tenants-key");
    }

    @Test
    void badInputIsRefusedAndNothingIsStored() {
        Map.of(
                        "'id':'p','baseURL':'" + operators.url() + "'",
                        "loopback",
                        "'id':'p','baseURL':'http://me:pw@" + other.host() + "'",
                        "no login",
                        "'id':'p'",
                        "needs a `baseURL`",
                        "'id':'openai','basedOn':'ollama'",
                        "`basedOn`",
                        "'id':'openai','adapter':'x'",
                        "openai-responses",
                        "'id':'a/b'",
                        "`id`")
                .forEach((fields, cause) -> assertThatThrownBy(() -> provider(tenant, false, fields))
                        .isInstanceOf(GarageException.class)
                        .hasMessageContaining(cause));
        Map.of(
                        "'engine':'vi'",
                        "opencode",
                        "'fallback':['gone']",
                        "gone",
                        "'contextLimit':0",
                        "`contextLimit`",
                        "'reasoning':{'kind':'deep'}",
                        "`reasoning.kind`",
                        "'reasoning':{'kind':'thinking'}",
                        "budget_tokens",
                        "'reasoning':'lots'",
                        "xhigh",
                        "'adapter':'openai-responses','reasoning':{'kind':'thinking','budget_tokens':2000}",
                        "no such kind")
                .forEach((fields, cause) -> assertThatThrownBy(() -> profile(tenant, "openai", "m", fields))
                        .isInstanceOf(GarageException.class)
                        .hasMessageContaining(cause));
        assertThat(tenant.providers().list()).isEmpty();
        assertThat(tenant.profiles().list()).isEmpty();
        for (int i = 0; i < Providers.MAX; i++) {
            provider(tenant, false, "'id':'p" + i + "','basedOn':'groq'");
        }
        assertThatThrownBy(() -> provider(tenant, false, "'id':'openai'")).hasMessageContaining("at most");
    }

    @Test
    void theChoiceFollowsItsOrderAcrossARestart() {
        assertThat(tenant.resolve(ANY, null).info().name())
                .isEqualTo(Provider.OPENAI.models().getFirst());
        String shared = profile(garage, "openai", "shared", "'activate':true");
        assertThat(tenant.resolve(ANY, null).info().name()).isEqualTo("shared");
        String own = profile(tenant, "openai", "own", "'engine':'opencode','activate':true");
        assertThat(tenant.resolve(ANY, null).engine()).isEqualTo("opencode");
        tenant.profiles().activate(shared);
        start(new ModelChoice("openai", "default"));

        assertThat(tenant.profiles().list()).extracting(Profile::id).containsExactly(shared, own);
        assertThat(tenant.resolve(ANY, null).info().name()).isEqualTo("default");
        assertThat(tenant.resolve(OPENAI, null).info().name()).isEqualTo("m");
        var named = new ModelChoice("openai", "m", own);
        assertThat(tenant.resolve(named, null).info().name()).isEqualTo("own");
        assertThat(tenant.resolve(named, new Credentials("groq", Secret.of("key"), "keyed"))
                        .info()
                        .label())
                .isEqualTo("groq · keyed");
        assertThatThrownBy(() -> garage.requireProfile(own)).hasMessageContaining("no profile");
        assertThatThrownBy(() -> tenant.profiles().delete(shared)).hasMessageContaining("default namespace");
    }

    @Test
    void theContextLimitIsTheProfilesTheProvidersOrTheCatalogs() {
        provider(tenant, false, "'id':'p','basedOn':'openai','apiKey':'k'");
        assertThat(on(tenant, profile(tenant, "p", "m", "")).info())
                .isEqualTo(new ModelInfo("p", "m", 128_000, "openai"));
        String listed = profile(tenant, "p", "listed", "");
        assertThat(on(tenant, listed).info().contextLimit()).isEqualTo(400_000);
        provider(tenant, false, "'id':'p','contextLimit':9000");
        assertThat(on(tenant, listed).info().contextLimit()).isEqualTo(9000);
        assertThat(on(tenant, profile(tenant, "p", "listed", "'contextLimit':5000"))
                        .info()
                        .contextLimit())
                .isEqualTo(5000);
    }

    @Test
    void sessionsAndFallbacksFollowAProfileToItsNewIdButNotToItsGrave() {
        String old = profile(tenant, "openai", "gpt-5.5", "");
        profile(tenant, "openai", "m", "'fallback':['" + old + "']");
        String renamed = tenant.profiles()
                .setReasoning(old, Reasoning.read(json("'high'")))
                .id();

        assertThat(tenant.profiles().list())
                .extracting(Profile::id)
                .containsExactly("openai__gpt-5-5-high", "openai__m");
        assertThat(tenant.profiles().list().getLast().fallback()).containsExactly(renamed);
        assertThat(on(tenant, old).info().name()).isEqualTo("gpt-5.5");
        tenant.profiles().delete(renamed);
        assertThat(tenant.profiles().list().getLast().fallback()).isEmpty();
        assertThatThrownBy(() -> on(tenant, old)).hasMessageContaining("has been deleted");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            openai     | gpt-5 | 'minimal'                                                   | -minimal   | {'reasoning_effort':'minimal'}
            openai     | o3    | 'minimal'                                                   | -minimal   | {'reasoning_effort':'low'}
            openrouter | m     | {'kind':'reasoningObject','effort':'low'}                   | -low       | {'reasoning':{'effort':'low'}}
            openrouter | m     | {'kind':'reasoningObject','effort':'low','max_tokens':900}  | -low-900   | {'reasoning':{'max_tokens':900}}
            glm        | m     | {'kind':'thinking','budget_tokens':2000}                    | -think2000 | {'thinking':{'type':'enabled','budget_tokens':2000}}
            anthropic  | m     | {'kind':'thinking','budget_tokens':90000}                   | -think90000| {'thinking':{'type':'enabled','budget_tokens':24576}}
            ollama     | m     | {'kind':'qwenThinking','enabled':true,'budget_tokens':50}   | -qwen50    | {'enable_thinking':true,'thinking_budget':50}
            ollama     | m     | {'kind':'qwenThinking','enabled':false}                     | -qwenoff   | {'enable_thinking':false}
            """)
    void reasoningBecomesAnIdAndRequestFields(
            String provider, String model, String reasoning, String suffix, String fields) {
        provider(tenant, false, "'id':'" + provider + "','apiKey':'k'");
        String id = profile(tenant, provider, model, "'reasoning':" + reasoning);
        start(ANY);
        failure(on(tenant, id));
        assertThat(id).isEqualTo(provider + "__" + model + suffix);
        assertThat(operators.last().body().properties())
                .containsAll(json(fields).properties());
    }

    @Test
    void fallbacksTakeOverInTurnAndEachOnlyOnce() throws Exception {
        provider(tenant, false, "'id':'p','basedOn':'anthropic'," + elsewhere);
        String first = profile(tenant, "openai", "a", "");
        String keyless = profile(tenant, "groq", "keyless", "");
        String last = profile(tenant, "p", "c", "'fallback':['" + first + "']");
        String second = profile(tenant, "openai", "b", "'fallback':['%s','%s']".formatted(keyless, last));
        var model = on(tenant, profile(tenant, "openai", "a", "'fallback':['" + second + "']"));
        operators.answers(503, "{}");
        operators.answers(429, "{}");
        operators.answers(429, "{'error':{'code':'insufficient_quota'}}");
        other.streams(Dialect.MESSAGES.says("served"));

        assertThat(ask(model).model().label()).isEqualTo("p · c");
        assertThat(heard).containsExactly("retry UPSTREAM", "a to b RATE_LIMIT", "b to c QUOTA", "served");
        assertThat(billed).containsExactly("a free", "a free", "b free", "c counted");

        operators.answers(429, "{}", "60");
        operators.answers(402, "{}");
        other.answers(402, "{}");
        assertThat(failure(model).failure().kind()).isEqualTo(Failure.Kind.QUOTA);
        operators.answers(401, "{}");
        assertThat(failure(model).failure().kind()).isEqualTo(Failure.Kind.AUTH);
        heard.clear();
        var refusal = new ModelException(new Failure(Failure.Kind.QUOTA, "Spent", "Wait."));
        assertThatThrownBy(() -> ask(model, BRIEFING, (_, _) -> {
                    throw refusal;
                }))
                .isSameAs(refusal);
        assertThat(heard).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"kimi,reasoning_content", "gemini,skip_thought_signature_validator"})
    void anotherModelsCallGetsWhatTheProviderDemands(String provider, String demanded) {
        conversation.add(new Message.Reply(
                new ModelInfo("x", "y", 1),
                "",
                null,
                List.of(new ToolCall("a", "ls", json("{}"), null)),
                Message.Stop.FINISHED,
                null,
                null));
        failure(tenant.resolve(ANY, new Credentials(provider, Secret.of("key"), null)));
        assertThat(operators.last().body().toString()).contains(demanded);
    }

    @Test
    void aProvidersModelsAreListed() {
        operators.answers(200, "{'data':[{'id':'a','architecture':{'input_modalities':['text']}},{'id':'b'},7]}");
        assertThat(tenant.providers().modelsOf("openai").modalities()).isEqualTo(Map.of("a", List.of("text")));
        operators.answers(200, "{'models':[{'name':'a'},'b']}");
        assertThat(tenant.providers().modelsOf("openai")).isEqualTo(new ModelList(List.of("a", "b"), null));
        operators.answers(200, "<html>");
        assertThatThrownBy(() -> tenant.providers().modelsOf("openai")).hasMessageContaining("list of models");
    }

    private String keyAt(MockProvider mock, Model model) throws InterruptedException {
        mock.streams(Dialect.CHAT.says("ok"));
        ask(model);
        return mock.last().headers().get("authorization");
    }
}
