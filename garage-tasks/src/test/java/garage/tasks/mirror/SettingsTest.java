package garage.tasks.mirror;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import garage.core.GarageException;
import garage.core.Json;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @TempDir
    Path folder;

    private Bench bench;

    @BeforeEach
    void open() {
        bench = new Bench(folder);
    }

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void anOmittedFieldIsKeptAndAnEmptyOneCleared() {
        bench.enable("http://127.0.0.1:9000", "mirror");
        bench.mirror.update(Json.MAPPER.readTree("{\"enabled\": false, \"prefix\": null, \"bucket\": \"\"}"));
        bench.restart(Bench.BRISK);

        assertThat(Json.text(bench.mirror.settings())).isEqualTo("""
                {"enabled":false,"endpoint":"http://127.0.0.1:9000","bucket":null,"prefix":null,"region":null,\
                "access_key_id":"test-key","has_secret":true}""");
        assertThat(bench.mirror.current().toString()).doesNotContain(S3Server.SECRET);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            enabled           | "yes"
            endpoint          | null
            endpoint          | "s3.example.test"
            endpoint          | "http://user:password@example.test"
            bucket            | 7
            bucket            | "a/b"
            prefix            | "a/../b"
            region            | ["eu"]
            access_key_id     | ""
            secret_access_key | null
            """)
    void aRefusedUpdateNamesTheFieldAndSavesNothing(String field, String value) {
        bench.enable("http://127.0.0.1:9000", "mirror");
        var before = bench.mirror.current();
        var body = Json.MAPPER.createObjectNode().put("prefix", "other").set(field, Json.MAPPER.readTree(value));

        assertThatThrownBy(() -> bench.mirror.update(body))
                .isInstanceOf(GarageException.class)
                .hasMessageStartingWith("`" + field + "`");
        assertThat(bench.mirror.current()).isEqualTo(before);
    }

    @ParameterizedTest
    @CsvSource({
        "https://s3.eu-west-2.amazonaws.com/, '', eu-west-2",
        "https://s3-us-gov-west-1.amazonaws.com, '', us-gov-west-1",
        "https://s3.dualstack.cn-north-1.amazonaws.com.cn, '', cn-north-1",
        "https://s3.amazonaws.com, '', us-east-1",
        "https://s3.eu-west-2.example.test, '', us-east-1",
        "https://s3.eu-west-2.amazonaws.com, auto, auto"
    })
    void theRegionIsTheOneSetOrElseTheEndpoints(String endpoint, String region, String expected) {
        var settings = StorageSettings.NONE.with(Json.tree(Map.of("endpoint", endpoint, "region", region)));
        assertThat(settings.signingRegion()).isEqualTo(expected);
    }

    @Test
    @SuppressWarnings("unchecked")
    void whileDisabledNothingOfTheSdkIsLoaded() throws Exception {
        var path = new ArrayList<URL>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        List<String> loaded = new CopyOnWriteArrayList<>();
        try (var loader =
                new URLClassLoader(path.toArray(URL[]::new), getClass().getClassLoader()) {
                    @Override
                    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                        loaded.add(name);
                        if (!name.startsWith("garage.tasks.")) {
                            return super.loadClass(name, resolve);
                        }
                        var known = findLoadedClass(name);
                        return known != null ? known : findClass(name);
                    }
                }) {
            var use =
                    loader.loadClass(Disabled.class.getName()).getConstructor().newInstance();
            ((Consumer<Path>) use).accept(folder.resolve("disabled"));
        }
        assertThat(loaded).contains(Timetable.class.getName()).noneMatch(name -> name.startsWith("software.amazon"));
    }

    public static final class Disabled implements Consumer<Path> {
        @Override
        public void accept(Path root) {
            try (var bench = new Bench(root)) {
                bench.update(Map.of("bucket", "files"));
                bench.acme.changed("s");
                bench.acme.deleted("s", "a.txt");
                assertThat(bench.acme.beforeListing("s", true)).isNull();
                assertThat(bench.owes()).isFalse();
                bench.acme.forget("s");
            }
        }
    }
}
