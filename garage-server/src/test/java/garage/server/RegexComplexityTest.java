package garage.server;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import garage.server.RegexCostProbe.Mode;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every {@code java.util.regex} pattern that can meet a tenant's text must run in linear time. */
class RegexComplexityTest {
    /** These run in a command's own process, or read only the operator's settings. */
    private static final List<String> EXEMPT_PACKAGES = List.of(
            "garage.server.cli",
            "garage.server.client",
            "garage.server.doctor",
            "garage.server.glorp",
            "garage.server.settings");

    /** The classes that build a pattern at run time, each with the reason why it is linear. */
    private static final Map<String, String> REVIEWED_DYNAMIC_PATTERNS = Map.ofEntries(
            entry("garage.core.agent.SlashCommand", "a quoted name of at most 100 characters"),
            entry("garage.core.model.ErrorBody", "the text has at most 100 characters"),
            entry("garage.core.model.Provider", "alternatives of model names, from constants"),
            entry("garage.core.model.Relay", "a constant path"),
            entry(
                    "garage.core.permission.CommandRules$Rule",
                    "anchored constants with one unbounded repetition at a time"),
            entry("garage.core.sandbox.git.GitMetadata", "a quoted ref name at the start of a line"),
            entry("garage.core.session.Transcripts", "a literal of at most 500 characters"),
            entry("garage.core.tool.Glob", "matched through Deadline, which limits backtracking"),
            entry("garage.core.tool.LinePattern", "matched through Deadline, which limits backtracking"),
            entry("garage.server.box.Hooks", "a quoted name"),
            entry("garage.server.http.AutomationRoutes", "a quoted, anchored prefix"),
            entry("garage.tasks.automation.Platform", "a constant separator"),
            entry("garage.tasks.delegation.Repos", "an anchored constant"),
            entry("garage.tasks.delegation.verify.report.NodeSummary", "a constant marker and possessive quantifiers"),
            entry(
                    "garage.tasks.delegation.verify.report.RunnerParser",
                    "the results are static fields, which are probed"),
            entry("garage.templates.TemplateSecrets$Field", "a literal marker"),
            entry("garage.templates.provision.ShellScript$Rewriter", "a quoted delimiter at the start of a line"));

    private static final RegexInventory INVENTORY = new RegexInventory(ArchitectureTest.CLASSES.stream()
            .filter(type -> EXEMPT_PACKAGES.stream().noneMatch(type.getPackageName()::startsWith))
            .toList());

    @Test
    void constantPatternsRunInLinearTime() {
        var failures = INVENTORY.getUses().parallelStream()
                .flatMap(use -> RegexCostProbe.findExpensiveInput(use.pattern(), use.mode()).stream()
                        .map(input -> "%n%s: %s on %s".formatted(use.location(), use.pattern(), input)))
                .sorted()
                .toList();

        assertThat(INVENTORY.getUses()).hasSizeGreaterThan(200);
        assertThat(String.join("", failures))
                .as("patterns that are superlinear or overflow the stack; rewrite each, or use garage.core.LinearRegex")
                .isEmpty();
    }

    @Test
    void patternsBuiltAtRunTimeAreReviewed() {
        assertThat(INVENTORY.getDynamicLocations())
                .as("classes that pass a non-constant regex to java.util.regex; use garage.core.LinearRegex")
                .isSubsetOf(REVIEWED_DYNAMIC_PATTERNS.keySet());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            \\([^)]*\\);SEARCH;true
            (?is)[^=]*(key|token)[^=]*=.*;ANCHORED;true
            /+$;SEARCH;true
            (a|bc)*d;ANCHORED;true
            \\s*(\\w+)\\s*=\\s*\\s*x;ANCHORED;true
            \\([^()]*\\);SEARCH;false
            (?<!/)/++$;SEARCH;false
            [a-z]+-\\d+;ANCHORED;false
            """)
    void theProbeDistinguishesLinearFromSuperlinearPatterns(String regex, Mode mode, boolean expectedExpensive) {
        assertThat(RegexCostProbe.findExpensiveInput(Pattern.compile(regex), mode)
                        .isPresent())
                .isEqualTo(expectedExpensive);
    }
}
