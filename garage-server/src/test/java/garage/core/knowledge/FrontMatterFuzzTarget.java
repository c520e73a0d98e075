package garage.core.knowledge;

import static garage.server.fuzz.FuzzTarget.checkInvariant;
import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.server.fuzz.FuzzTarget;
import java.util.List;

public final class FrontMatterFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() {
        return encodeSeeds(
                "---\nname: 'it''s'\ndescription: >-\n  two\n  lines\ntools:\n  - read\n# note\nmodel: \"a\\n\\$b\"\n---\nBody\n");
    }

    @Override
    public void parseInput(byte[] input) {
        String text = new String(input, UTF_8).replace("\r", "");
        checkInvariant(
                FrontMatter.of(text).equals(FrontMatter.of(text.replace("\n", "\r\n"))), "CRLF changed the result");
    }
}
