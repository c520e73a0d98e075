package garage.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.engine.AcpSession.Patience;
import garage.core.engine.AcpSession.Stop;
import garage.core.model.Image;
import garage.core.model.Model;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against {@code engine.pl}, which does whatever a prompt says. */
@Timeout(60)
class AcpSessionTest {
    private static final String ENGINE = "exec perl -e " + Text.shellWord(Text.resource(Rig.class, "engine.pl"));
    private static final Duration BRIEF = Duration.ofMillis(200);

    private final Recorder heard = new Recorder();
    private Patience patience = Patience.USUAL;
    private Rig rig;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        rig = new Rig(folder, List.of());
    }

    @AfterEach
    void stop() {
        rig.close();
    }

    @Test
    void passesOverJunkAndRefusesWhatItDoesNotOffer() throws Exception {
        var stop = open().prompt("""
                print "Welcome!\\n\\n[1]\\n{broken\\n\\xff\\xfe\\n\\0\\0\\0{\\xff\\xff\\xff\\xff\\n{}\\n";
                emit '"id":999,"result":{}';
                emit '"method":"session/update","params":7';
                update 'agent_message_chunk', '"content":{"text":null}';
                update 'agent_thought_chunk', '"content":{"type":"text","text":"hm"}';
                update 'plan', '"entries":[{"content":"Look","status":"in_progress"},{"content":"Fix","status":3}]';
                emit '"id":5,"method":"fs/read_text_file","params":{}';
                text scalar <STDIN>; text $hello; stop 'max_tokens'""", List.of(), heard);

        assertThat(stop).isEqualTo(Stop.MAX_TOKENS);
        assertThat(heard.events).containsExactly("thought hm", "plan Look in_progress", "plan Fix pending");
        assertThat(heard.text).startsWith("{").contains("code:-32601", "id:5", "terminal:false", "readTextFile:false");
    }

    @Test
    void losesNothingOfAFloodJustBeforeItExits() throws Exception {
        open().prompt("text 'x' for 1..2000; stop 'end_turn'; exit", List.of(), heard);
        assertThat(heard.text).hasSize(2000);
    }

    @ParameterizedTest
    @CsvSource({
        "ls, allow_always allow_once reject_once, is-allow_once",
        "forbidden, allow_once reject_always reject_once, is-reject_once",
        "ls, allow_always reject_always, cancelled",
        "forbidden, allow_once reject_always, cancelled"
    })
    void neverAnswersAlways(String command, String options, String answer) throws Exception {
        open().prompt("""
                text ask '"toolCallId":"c","kind":"execute","rawInput":{"command":["sh","-c","%s x"]}', qw(%s);
                stop 'end_turn'""".formatted(command, options), List.of(), heard);

        assertThat(heard.text).contains(answer);
        assertThat(heard.events).containsExactly("started bash", "asked bash", "failed bash");
        assertThat(heard.asked.getFirst().input().path("command").asString()).isEqualTo("sh -c '" + command + " x'");
    }

    @Test
    void anInterruptCancelsAndTheNextPromptHearsNothingOfIt() throws Exception {
        var session = open();
        assertThatThrownBy(() -> session.prompt("""
                        $seen = ask '"toolCallId":"c"'; $seen .= <STDIN>;
                        text 'late'; $seen .= ask '"toolCallId":"d"'; stop 'cancelled'""", List.of(), Recorder.interruptedWhenAsked()))
                .isInstanceOf(InterruptedException.class);

        assertThat(session.prompt("text $seen; stop 'end_turn'", List.of(), heard))
                .isEqualTo(Stop.END_TURN);
        assertThat(heard.text).matches("\\{.*session/cancel.*outcome:cancelled.*outcome:cancelled.*");
        assertThat(heard.events).isEmpty();
    }

    @Test
    void endsAnEngineThatIgnoresACancel() throws Exception {
        patience = new Patience(Patience.USUAL.start(), BRIEF);
        var session = open();
        assertThatThrownBy(() -> session.prompt("text 'x' while 1", List.of(), Recorder.interruptedByText()))
                .isInstanceOf(InterruptedException.class);

        assertThatThrownBy(() -> session.prompt("", List.of(), heard)).hasMessageContaining("of being cancelled");
        assertThat(session.isAlive()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            warn "bad key $ENV{KEY}"; exit 3           | exit code 3. Its last output: bad key ***
            fork ? exit 4 : sleep 600                  | exit code 4
            print '{"id":'; kill 9, $$                 | The engine ended
            print 'x' x 65536 while 1                  | longer than 8 MiB
            print '[' x 1000, "\\n"; sleep 600         | too deeply nested
            emit '"id":1,"method":"x"' while 1         | stopped reading its input
            """)
    void saysWhyAnEngineEndedAndFinishesItsCalls(String script, String message) throws Exception {
        var session = open();
        String call = """
                update 'tool_call', '"toolCallId":"c","kind":"read","status":"in_progress","rawInput":{"path":"a"}';""";
        assertThatThrownBy(() -> session.prompt(call + script, List.of(), heard))
                .isInstanceOf(GarageException.class)
                .hasMessageContaining(message);
        assertThat(heard.events).containsExactly("started read", "failed read");
        assertThat(session.isAlive()).isFalse();
    }

    @Test
    void boundsTheCallsUnderWay() {
        assertThatThrownBy(() ->
                        open().prompt("update 'tool_call', qq(\"toolCallId\":\"$_\") for 1..300", List.of(), heard))
                .hasMessageContaining("too many");
    }

    @Test
    void outlivesAFailedPrompt() throws Exception {
        var session = open();
        assertThatThrownBy(() ->
                        session.prompt("emit qq(\"id\":$id,\"error\":{\"message\":\"No credit\"})", List.of(), heard))
                .hasMessage("The engine failed at session/prompt: No credit");
        assertThatThrownBy(() -> session.prompt("", List.of(new Image("AAAA", "image/png")), heard))
                .hasMessageContaining("does not take images");
        assertThat(session.prompt("stop 'refusal'", List.of(), heard)).isEqualTo(Stop.REFUSAL);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            text 'old' for 1..50; result 'null'             | true
            emit qq("id":$id,"error":{"message":"Gone"})    | false
            exit 1                                          | false
            """)
    void loadsAnEarlierSessionInSilenceOrStartsAfresh(String onLoad, boolean resumed) throws Exception {
        var session = open(ENGINE, Map.of("ON_LOAD", onLoad), "s1");
        session.prompt("text 'new'; stop 'end_turn'", List.of(), heard);
        assertThat(session.resumed()).isEqualTo(resumed);
        assertThat(heard.text).hasToString("new");
    }

    @Test
    void saysWhyAnEngineDoesNotStart() {
        assertThatThrownBy(() -> open("exec no-such-engine acp", Map.of(), null))
                .hasMessageContainingAll("not installed", "no-such-engine");
        assertThatThrownBy(() -> open(ENGINE, Map.of("ON_START", "$version = 2"), null))
                .hasMessageContaining("version 1");
        patience = new Patience(BRIEF, BRIEF);
        assertThatThrownBy(() -> open("sleep 600", Map.of(), null)).hasMessageContaining("did not answer initialize");
    }

    private AcpSession open() throws InterruptedException {
        return open(ENGINE, Map.of("KEY", "{token}"), null);
    }

    private AcpSession open(String command, Map<String, String> env, String earlierId) throws InterruptedException {
        return AcpSession.open(
                rig.sandbox,
                new EngineSpec(command, env, null),
                rig.access(Model.Format.CHAT, "m"),
                earlierId,
                patience);
    }
}
