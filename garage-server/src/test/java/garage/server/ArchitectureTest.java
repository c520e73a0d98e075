package garage.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("garage");

    @Test
    void modulesDependOnlyDownwards() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .withOptionalLayers(true)
                .layer("core")
                .definedBy("garage.core..")
                .layer("auth")
                .definedBy("garage.auth..")
                .layer("templates")
                .definedBy("garage.templates..")
                .layer("tasks")
                .definedBy("garage.tasks..")
                .layer("server")
                .definedBy("garage.server..")
                .whereLayer("core")
                .mayNotAccessAnyLayer()
                .whereLayer("auth")
                .mayOnlyAccessLayers("core")
                .whereLayer("templates")
                .mayOnlyAccessLayers("core")
                .whereLayer("tasks")
                .mayOnlyAccessLayers("core", "auth", "templates")
                .check(CLASSES);
    }

    @Test
    void coresFeaturesHaveNoCycles() {
        slices().matching("garage.core.(*)..").should().beFreeOfCycles().check(CLASSES);
    }

    @ParameterizedTest
    @CsvSource({
        "io.javalin..,garage.server..",
        "org.eclipse.jetty..,garage.server..",
        "org.sqlite..,garage.core.store",
        "org.apache.hc..,garage.core.net",
        "org.eclipse.jgit..,garage.templates.."
    })
    void aLibraryIsUsedInOnePlace(String library, String home) {
        noClasses()
                .that()
                .resideOutsideOfPackage(home)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(CLASSES);
    }

    @Test
    void toolsAndTheAgentReachFilesAndProcessesOnlyThroughTheSandbox() {
        noClasses()
                .that()
                .resideInAnyPackage("garage.core.tool", "garage.core.agent")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Files.class, File.class, ProcessBuilder.class)
                .check(CLASSES);
    }
}
