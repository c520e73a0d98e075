package garage.core.engine;

import garage.core.files.Folder;
import garage.core.model.Model;
import garage.core.net.AddressGuard;
import garage.core.net.Http;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.core.sandbox.Sandbox;
import garage.core.sandbox.SandboxSettings;
import garage.core.sandbox.Sandboxes;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A real sandbox with the default limits and no network. */
final class Rig implements AutoCloseable {
    static final String TOKEN = "session-token-1234";

    final Path workspace;
    final Sandbox sandbox;
    private final Http http = new Http(Map.of(), new AddressGuard(Network.NONE, List.of(), _ -> {
        throw new UnknownHostException("Tests look up no names");
    }));
    private final Sandboxes sandboxes;
    private final Path folder;

    Rig(Path folder, List<Path> path) throws IOException {
        this.folder = folder;
        var usual = SandboxSettings.DEFAULTS;
        var settings = new SandboxSettings(
                usual.mode(), path, path, usual.maxProcesses(), usual.maxMemoryMb(), usual.maxFileMb(), 1);
        workspace = Files.createDirectory(folder.resolve("work")).toRealPath();
        sandboxes = new Sandboxes(settings, Files.createDirectory(folder.resolve("run")), List.of(), http, _ -> "");
        var envelope = new Envelope(Network.NONE, Map.of(), List.of(), null);
        sandbox = sandboxes.open("test", new Folder(workspace), folder.resolve("home"), Map.of(), () -> envelope);
    }

    ModelAccess access(Model.Format api, String model) {
        return new ModelAccess(sandbox.urlOf("model"), TOKEN, model, api, 200_000);
    }

    @Override
    public void close() {
        sandboxes.close();
        http.close();
        new Folder(folder).delete("run"); // JUnit would warn of each link in the copy of /etc.
    }
}
