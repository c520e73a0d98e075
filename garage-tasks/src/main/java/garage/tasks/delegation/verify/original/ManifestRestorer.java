package garage.tasks.delegation.verify.original;

import garage.tasks.delegation.verify.detect.ManifestParser;
import garage.tasks.delegation.verify.detect.PackageScripts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Restores the test settings of a manifest, and keeps the rest of its changes, such as dependencies. */
final class ManifestRestorer {
    private static final List<String> PACKAGE_SETTINGS =
            List.of("/jest", "/mocha", "/ava", "/tap", "/vitest", "/c8", "/nyc", "/wireit");
    private static final List<String> PYPROJECT_SETTINGS =
            List.of("/tool/pytest", "/tool/tox", "/tool/coverage", "/project/entry-points/pytest11");
    private static final List<String> CARGO_SETTINGS =
            List.of("/test", "/package/autotests", "/lib/test", "/lib/doctest", "/lib/harness");
    private static final Set<String> NAMES =
            Set.of("package.json", "pyproject.toml", "Cargo.toml", "setup.cfg", "pom.xml");

    private ManifestRestorer() {}

    static boolean isManifest(String path) {
        return NAMES.contains(TestPaths.getFileName(path));
    }

    /**
     * Returns empty if the test settings of {@code patched} are those of {@code base}.
     *
     * @param packageScripts the scripts that the test command runs, in addition to those named for tests
     */
    static Optional<String> restoreTestSettings(String path, String base, String patched, Set<String> packageScripts) {
        return switch (TestPaths.getFileName(path)) {
            case "package.json" -> {
                var baseManifest = ManifestParser.parseJson(base);
                var settings = new ArrayList<>(PACKAGE_SETTINGS);
                listTestScripts(baseManifest, packageScripts)
                        .map(name -> JsonPointer.compile("/scripts")
                                .appendProperty(name)
                                .toString())
                        .forEach(settings::add);
                yield restoreValues(baseManifest, ManifestParser.parseJson(patched), settings)
                        .map(JsonNode::toPrettyString);
            }
            case "pyproject.toml" -> restoreToml(base, patched, PYPROJECT_SETTINGS);
            case "Cargo.toml" -> restoreToml(base, patched, CARGO_SETTINGS);
            case "setup.cfg" -> restoreIniSection(base, patched, "[tool:pytest]");
            default -> PomRestorer.restoreTestSettings(base, patched);
        };
    }

    /** A script that the base does not define is not restored, unless it is a hook of one that the base defines. */
    private static Stream<String> listTestScripts(JsonNode baseManifest, Set<String> packageScripts) {
        return baseManifest.path("scripts").propertyNames().stream()
                .filter(name -> (name.startsWith("test") || packageScripts.contains(name))
                        && PackageScripts.isDefined(baseManifest, name))
                .flatMap(name -> Stream.of("pre" + name, name, "post" + name));
    }

    private static Optional<String> restoreToml(String base, String patched, List<String> pointers) {
        return restoreValues(ManifestParser.parseToml(base), ManifestParser.parseToml(patched), pointers)
                .map(ManifestParser::formatToml);
    }

    private static Optional<JsonNode> restoreValues(JsonNode base, ObjectNode patched, List<String> pointers) {
        var restored = patched.deepCopy();
        for (String text : pointers) {
            var pointer = JsonPointer.compile(text);
            var original = base.at(pointer);
            if (!original.equals(patched.at(pointer))) {
                var parent = restored.withObject(pointer.head(), JsonNode.OverwriteMode.ALL, false);
                String name = pointer.last().getMatchingProperty();
                if (original.isMissingNode()) {
                    parent.remove(name);
                } else {
                    parent.set(name, original);
                }
            }
        }
        return restored.equals(patched) ? Optional.empty() : Optional.of(restored);
    }

    private static Optional<String> restoreIniSection(String base, String patched, String header) {
        String original = selectIniLines(base, header, true);
        return original.strip().equals(selectIniLines(patched, header, true).strip())
                ? Optional.empty()
                : Optional.of(selectIniLines(patched, header, false) + original);
    }

    private static String selectIniLines(String text, String header, boolean insideSection) {
        var selected = new StringBuilder();
        boolean isInside = false;
        for (String line : text.lines().toList()) {
            if (line.startsWith("[")) {
                isInside = line.strip().equals(header);
            }
            if (isInside == insideSection) {
                selected.append(line).append('\n');
            }
        }
        return selected.toString();
    }
}
