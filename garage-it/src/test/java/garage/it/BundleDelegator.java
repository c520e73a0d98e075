package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Submits delegations on repositories that it creates and uploads. */
record BundleDelegator(Api api) {
    static final Step DONE = Step.report("status: done");

    /** Commits {@code files}, by path, and returns the id of the uploaded bundle. Scripts with a shebang are executable. */
    String uploadBundle(Map<String, String> files) {
        Path directory = Wait.on(() -> Files.createTempDirectory(api.server().root, "repository"));
        files.forEach((path, text) -> Wait.on(() -> {
            Path file = directory.resolve(path);
            Files.createDirectories(file.getParent());
            return Files.writeString(file, text).toFile().setExecutable(text.startsWith("#!"));
        }));
        Programs.run(new ProcessBuilder("sh", "-ec", """
                git init -q; git add .; git -c user.name=Test -c user.email=test@example.com commit -qm Start
                git bundle create -q .git/bundle HEAD""").directory(directory.toFile()));
        var body = Wait.on(() -> HttpRequest.BodyPublishers.ofFile(directory.resolve(".git/bundle")));
        return api.send("POST", "/bundles", body).expect(201).get("id").asString();
    }

    /** @param params name, value, name, value… */
    Task submitTask(String bundle, List<Step> steps, Object... params) {
        var input = Json.of("params", Json.of(params).put("bundle", bundle));
        return api.task(Json.of("type", "delegate", "input", input), steps.toArray(Step[]::new));
    }

    /** Returns the result of a delegation whose worker runs {@code command}. */
    JsonNode runWorker(String bundle, String command, Object... params) {
        return awaitResult(submitTask(bundle, List.of(Step.bash(command), DONE), params));
    }

    static JsonNode awaitResult(Task task) {
        return task.get("?wait_ms=150000").at("/result/data");
    }

    static void assertVerdict(JsonNode result, String expected) {
        assertThat(result.path("verdict").asString(""))
                .as(result::toPrettyString)
                .isEqualTo(expected);
    }

    static String readLog(Task task, String kind) {
        return task.get("/details?max_bytes=65536&kind=" + kind).get("content").asString();
    }
}
