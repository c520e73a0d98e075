package garage.server.fuzz;

import garage.core.knowledge.FrontMatterFuzzTarget;
import garage.core.permission.ShellLineFuzzTarget;
import garage.core.tool.IgnoreRulesFuzzTarget;
import garage.core.tool.UnifiedDiffFuzzTarget;
import garage.server.http.MultipartFuzzTarget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The fuzz targets by name, and the entry points through which {@code scripts/fuzz} runs one under Jazzer. */
public final class FuzzTargets {
    static final Map<String, FuzzTarget> BY_NAME = new TreeMap<>(Map.of(
            "front-matter", new FrontMatterFuzzTarget(),
            "git-index", new GitIndexFuzzTarget(),
            "ignore-rules", new IgnoreRulesFuzzTarget(),
            "junit-xml", new JUnitXmlFuzzTarget(),
            "multipart", new MultipartFuzzTarget(),
            "shell", new ShellLineFuzzTarget(),
            "sse", new ServerSentEventsFuzzTarget(),
            "test-output", new TestOutputFuzzTarget(),
            "unified-diff", new UnifiedDiffFuzzTarget()));

    private static FuzzTarget selectedTarget;

    private FuzzTargets() {}

    /** {@code arguments} are the target's name and the corpus directory, to which this adds the seeds. */
    public static void fuzzerInitialize(String[] arguments) throws IOException {
        selectedTarget = BY_NAME.get(arguments[0]);
        if (selectedTarget == null) {
            throw new IllegalArgumentException("the target " + arguments[0] + " is not one of " + BY_NAME.keySet());
        }
        List<byte[]> seeds = selectedTarget.getSeeds();
        for (int index = 0; index < seeds.size(); index++) {
            Files.write(Path.of(arguments[1], "seed-" + index), seeds.get(index));
            selectedTarget.parseInput(seeds.get(index)); // Loads the classes before the timeout applies.
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        selectedTarget.checkInput(input);
    }
}
