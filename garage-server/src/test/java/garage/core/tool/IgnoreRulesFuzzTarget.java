package garage.core.tool;

import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.server.fuzz.FuzzTarget;
import java.util.List;

public final class IgnoreRulesFuzzTarget implements FuzzTarget {
    private static final List<String> PATHS =
            List.of("src/build/a.log", "a".repeat(200) + "b.c", "a/".repeat(100) + "b.c");

    @Override
    public List<byte[]> getSeeds() {
        return encodeSeeds(
                "# note\n*.log\n!/keep?.txt  \nbuild/\n**/[!a-c]x/**\n\\#a\\ \n[[:alpha:]]\n",
                "*a*a*b\n",
                "a/**/a/**/b\n");
    }

    @Override
    public int getMaxInputLength() {
        return 128 << 10;
    }

    @Override
    public void parseInput(byte[] input) {
        IgnoreRules rules = IgnoreRules.NONE.with("", new String(input, UTF_8));
        try {
            PATHS.forEach(path -> rules.ignores(path, true));
        } catch (GarageException e) {
            throw new AssertionError("matching accepted rules exceeded the time or stack limit", e);
        }
    }
}
