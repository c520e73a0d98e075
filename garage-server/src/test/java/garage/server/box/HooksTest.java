package garage.server.box;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HooksTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /output a.txt                              | ''                          | [a.txt]          | [output]
            Make it. /output /work/a.txt. Be brief     | Make it. Be brief           | [/work/a.txt]    | [output]
            /output "my file" /output ./Makefile go    | go                          | [my file, ./Makefile] | [output, output]
            /clear-workspace and start again           | and start again             | []               | [clear-workspace]
            Save it in /output as a table.             | Save it in /output as a table. | []            | []
            Save it in /output too.                    | Save it in /output too.     | []               | []
            Put it in /output e.g. as a table          | Put it in /output e.g. as a table | []         | []
            See /output/a.txt and x/clear-workspace    | See /output/a.txt and x/clear-workspace | []   | []
            Look in /output /clear-workspace           | Look in /output             | []               | [clear-workspace]
            /clear-workspaces                          | /clear-workspaces           | []               | []
            """)
    void aHookIsAWholeWordAndTheRestIsKept(String prompt, String text, String outputs, String invoked) {
        var hooks = Hooks.in(prompt);
        assertThat(List.of(
                        hooks.text(),
                        hooks.outputs().toString(),
                        hooks.invoked().toString()))
                .containsExactly(text, outputs, invoked);
    }
}
