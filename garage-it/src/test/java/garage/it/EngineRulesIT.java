package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An engine of the operator's own, which asks for the tool call in its prompt, and says what it was answered. */
class EngineRulesIT {
    private static final String ENGINE = """
            use JSON::PP;
            $| = 1;
            sub put { print encode_json({jsonrpc => '2.0', @_}), "\\n" }
            while (my $line = <STDIN>) {
                my $request = decode_json $line;
                my %result = (protocolVersion => 1, sessionId => 's', stopReason => 'end_turn');
                if ($request->{method} eq 'session/prompt') {
                    my ($fields) = $request->{params}{prompt}[0]{text} =~ /<call>(.*)<.call>/;
                    put id => 'ask', method => 'session/request_permission', params => {
                        sessionId => 's',
                        toolCall => {toolCallId => 'c', title => 'edit', kind => 'edit', %{decode_json $fields}},
                        options => [map { {optionId => $_, name => $_, kind => $_} } qw(allow_once reject_once)]};
                    my $answer = decode_json(scalar <STDIN>)->{result}{outcome}{optionId};
                    put method => 'session/update', params => {sessionId => 's', update =>
                        {sessionUpdate => 'agent_message_chunk', content => {type => 'text', text => $answer}}};
                }
                put id => $request->{id}, result => \\%result;
            }
            """;

    @AutoClose
    static final Server server = new Server().file("garage.json", """
                    {"engines": {"mine": {"command": "perl engine.pl", "apis": ["chat"]}}}""").start();

    final Api api = server.api();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allow_once  | {"locations": [{"path": "a.txt"}, {"path": "b.txt"}]}
            reject_once | {"locations": [{"path": "a.txt"}, {"path": "deploy/b.txt"}]}
            reject_once | {"locations": [{"path": "link/b.txt"}]}
            reject_once | {}
            allow_once  | {"title": "MultiEdit", "rawInput": {"command": "create", "file_path": "a.txt"}}
            reject_once | {"title": "MultiEdit", "rawInput": {"command": "ls", "file_path": "deploy/b.txt"}}
            reject_once | {"title": "remove", "kind": "delete", "locations": [{"path": "deploy/b.txt"}]}
            reject_once | {"kind": "move", "rawInput": {"path": "a.txt", "destination": "deploy/b.txt"}}
            reject_once | {"locations": [{"path": "a.txt"}], "rawInput": {"changes": {"deploy/b.txt": {}}}}
            reject_once | {"locations": [{"path": "a.txt"}], "rawInput": {"patchText": "*** Move to: deploy/b.txt"}}
            """)
    void aRuleHoldsForEveryPathOfAnEdit(String answer, String toolCall) {
        api.post("/rules", "match", "Edit(deploy/*)", "setting", "never").expect(200);
        String profile = api.profile("providerId", "openai", "model", "scripted", "engine", "mine");
        var session = api.session("profileId", profile, "permissionMode", "bypass");
        session.write("engine.pl", ENGINE);
        session.write("deploy/b.txt", "");
        Wait.on(() -> Files.createSymbolicLink(session.file("link"), Path.of("deploy")));

        assertThat(session.post("/messages", "text", "<call>" + toolCall + "</call>", "wait", true)
                        .expect(200)
                        .get("text")
                        .asString())
                .isEqualTo(answer);
    }
}
