package garage.tasks.delegation.verify.original;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.jsoup.parser.Parser;

/** Restores the elements of a pom.xml that select, skip or configure tests. Plugin versions are dependencies, and stay. */
final class PomRestorer {
    private static final Set<String> TEST_PLUGINS = Set.of("maven-surefire-plugin", "maven-failsafe-plugin");
    private static final Set<String> PLUGIN_SETTINGS = Set.of("configuration", "executions");
    private static final Set<String> BUILD_SETTINGS = Set.of("testSourceDirectory", "testResources");
    private static final Set<String> PROPERTIES =
            Set.of("skipTests", "skipITs", "test", "it.test", "groups", "excludedGroups", "argLine", "failIfNoTests");
    private static final List<String> PROPERTY_PREFIXES = List.of("maven.test.", "surefire.", "failsafe.");

    private PomRestorer() {}

    /** Returns empty if the test settings of {@code patched} are those of {@code base}. */
    static Optional<String> restoreTestSettings(String base, String patched) {
        var original = findSettings(parsePom(base));
        var document = parsePom(patched);
        var current = findSettings(document);
        if (describeSettings(original).equals(describeSettings(current))) {
            return Optional.empty();
        }
        current.forEach(Element::remove);
        for (var setting : original) {
            Element parent = document;
            for (var ancestor : listAncestors(setting)) {
                parent = findOrCreateChild(parent, ancestor);
            }
            parent.appendChild(setting.clone());
        }
        return Optional.of(document.outerHtml());
    }

    private static Document parsePom(String text) {
        return Jsoup.parse(text, Parser.xmlParser());
    }

    private static List<Element> findSettings(Document document) {
        return document.getAllElements().stream()
                .filter(PomRestorer::isTestSetting)
                .toList();
    }

    private static boolean isTestSetting(Element element) {
        var parent = element.parent();
        String name = element.tagName();
        return parent != null
                && switch (parent.tagName()) {
                    case "plugin" -> PLUGIN_SETTINGS.contains(name) && TEST_PLUGINS.contains(getIdentifier(parent));
                    case "build" -> BUILD_SETTINGS.contains(name);
                    case "properties" ->
                        (PROPERTIES.contains(name) || PROPERTY_PREFIXES.stream().anyMatch(name::startsWith))
                                && !name.endsWith("version")
                                && listAncestors(parent).stream().noneMatch(ancestor -> ancestor.nameIs("plugin"));
                    default -> false;
                };
    }

    /** Ignores formatting and comments. */
    private static List<String> describeSettings(List<Element> settings) {
        return settings.stream()
                .map(setting -> Stream.concat(listAncestors(setting).stream(), setting.getAllElements().stream())
                        .map(element -> element.tagName() + "=" + getIdentifier(element) + element.ownText())
                        .collect(joining(" ")))
                .sorted()
                .toList();
    }

    private static List<Element> listAncestors(Element element) {
        return List.copyOf(element.parents()).reversed();
    }

    /** A plugin or profile that the patch removed is restored whole. */
    private static Element findOrCreateChild(Element parent, Element original) {
        for (var child : parent.children()) {
            if (child.tagName().equals(original.tagName())
                    && getIdentifier(child).equals(getIdentifier(original))) {
                return child;
            }
        }
        var created = getIdentifier(original).isEmpty() ? original.shallowClone() : original.clone();
        parent.appendChild(created);
        created.getAllElements().stream()
                .filter(PomRestorer::isTestSetting)
                .toList()
                .forEach(Element::remove);
        return created;
    }

    private static String getIdentifier(Element element) {
        String childName = element.nameIs("plugin") ? "artifactId" : element.nameIs("profile") ? "id" : "";
        return childName.isEmpty()
                ? ""
                : element.children().stream()
                        .filter(child -> child.tagName().equals(childName))
                        .map(Element::text)
                        .collect(joining());
    }
}
