package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.HttpWaitStrategy;
import org.testcontainers.images.builder.ImageFromDockerfile;

class DockerIT {
    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void theImageServesWithAuthOnAndRunsHelloInASandbox(@TempDir Path folder) throws IOException, InterruptedException {
        if (!DockerClientFactory.instance().isDockerAvailable()) {
            System.err.println("SKIPPED: the Dockerfile was not built or run, since there is no Docker engine");
            Assumptions.abort("there is no Docker engine");
        }
        try (var container =
                new GenericContainer<>(new ImageFromDockerfile().withFileFromPath(".", ReleaseIT.unpack(folder)))) {
            // The Java client cannot say systempaths=unconfined. This does that too, and the user is still not root.
            container
                    .withPrivilegedMode(true)
                    .withEnv("GLORP_DISABLE_CATALOG_REFRESH", "1")
                    .withExposedPorts(4271)
                    .waitingFor(new HttpWaitStrategy()
                            .forPath("/sessions")
                            .forStatusCode(401)
                            .withStartupTimeout(Duration.ofMinutes(6)))
                    .start();

            for (String command : List.of("doctor", "hello")) {
                var exit = container.execInContainer("garage", command);
                assertThat(exit.getExitCode()).as(exit::toString).isZero();
            }
        }
    }
}
