package garage.server;

import static org.assertj.core.api.Assertions.assertThat;

import garage.core.model.ModelChoice;
import garage.core.store.DataDirectory;
import garage.server.settings.Flags;
import garage.server.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.dataformat.yaml.YAMLMapper;

class OpenApiTest {
    @Test
    void theDocumentHasExactlyTheRoutesThatAreServedWithTheirScopes() throws IOException {
        Path folder = Files.createTempDirectory(Path.of("target"), "data").toAbsolutePath();
        var documented = new ArrayList<String>();
        new YAMLMapper()
                .readTree(Path.of("../openapi/garage.yaml"))
                .get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) -> {
                    if (operation.has("operationId")) {
                        documented.add((method.toUpperCase(Locale.ROOT) + " " + path + " "
                                        + operation.path("x-scope").asString(""))
                                .strip());
                    }
                }));
        var environment = Map.of("GLORP_DISABLE_CATALOG_REFRESH", "1", "PATH", "/usr/bin:/bin");
        var flags = new Flags(null, 0, null, new ModelChoice(null, null), null, null);

        try (var server =
                new ApiServer(new DataDirectory(folder), Settings.load(folder, flags, environment), environment)) {
            // The protocol has /mcp answer its other verbs itself, with a refusal.
            assertThat(server.operations())
                    .filteredOn(line -> !line.matches("(?!POST)\\w+ /mcp\\b.*"))
                    .containsExactlyInAnyOrderElementsOf(documented);
        }
    }
}
