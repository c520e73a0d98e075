package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WorkspacesIT {
    @AutoClose
    final Server server = new Server()
            .template("closed", "{\"network\": \"none\", \"env\": {\"A\": \"set\"}}")
            .start();

    final Api api = server.api();

    @Test
    void aForgottenWorkspacesSessionsGoOnAcrossARestart() {
        String route = "/workspaces/"
                + api.post("/workspaces", "name", "Shop", "template", "closed")
                        .expect(201)
                        .get("id")
                        .asString();
        var created = api.post(route + "/sessions", "permissionMode", "bypass").expect(201);
        var session = new Session(
                api,
                created.get("id").asString(),
                Path.of(created.get("workspace").asString()));
        session.run();
        assertThat(api.get(route).expect(200).get("tokens_in").asInt()).isEqualTo(100);
        assertThat(Json.pluck(api.get(route + "/sessions").expect(200).get("sessions"), "/id"))
                .containsExactly(session.id());

        api.delete(route + "?files=true").refused(409, "conflict");
        api.delete(route).expect(204);
        server.crash();
        server.start();

        api.get(route).refused(404, "not_found");
        assertThat(api.get("/workspaces").expect(200).get("workspaces")).isEmpty();
        assertThat(session.sh("echo $A")).startsWith("set");
        api.delete(session.route("")).expect(204);
        assertThat(session.workspace()).exists();
    }

    @Test
    void onlyAManagedFolderIsEverRemoved() throws IOException {
        Path mine = Files.createDirectory(server.root.resolve("mine"));
        var attached = api.session(
                "workspace",
                Files.createSymbolicLink(server.root.resolve("link"), mine).toString());
        String id = api.post("/workspaces", "path", mine.toString())
                .expect(201)
                .get("id")
                .asString();
        api.delete("/workspaces/" + id + "?sessions=true&files=true").refused(400, "workspace_error");
        assertThat(attached.get("").get("workspace_id").asString()).isEqualTo(id);

        var managed = api.session();
        api.delete("/workspaces/" + managed.get("").get("workspace_id").asString() + "?sessions=true&files=true")
                .expect(204);
        api.get(managed.route("")).refused(404, "not_found");
        assertThat(managed.workspace()).doesNotExist();
        assertThat(mine).exists();
    }
}
