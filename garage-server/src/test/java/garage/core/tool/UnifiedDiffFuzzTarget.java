package garage.core.tool;

import static garage.server.fuzz.FuzzTarget.checkInvariant;
import static garage.server.fuzz.FuzzTarget.encodeSeeds;
import static java.nio.charset.StandardCharsets.UTF_8;

import garage.server.fuzz.FuzzTarget;
import java.util.List;

public final class UnifiedDiffFuzzTarget implements FuzzTarget {
    @Override
    public List<byte[]> getSeeds() {
        return encodeSeeds(
                "diff --git a/a b/a\nindex 1..2 100644\n--- a/a\t2020\n+++ b/a\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n\n@@\n-four\n\\ No newline\n+4\n",
                "diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nnew file mode 100755\n--- /dev/null\r\n+++ b/b\r\n@@ -0,0 +1 @@\r\n+one\r\n");
    }

    @Override
    public void parseInput(byte[] input) {
        for (FilePatch patch : UnifiedDiff.parse(new String(input, UTF_8))) {
            checkInvariant(patch.from() != null || patch.to() != null, "the patch names no file");
            patch.applyTo(patch.from() == null ? "" : "one\ntwo\n\nfour", new Deadline());
        }
    }
}
