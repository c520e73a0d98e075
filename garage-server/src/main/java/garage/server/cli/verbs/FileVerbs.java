package garage.server.cli.verbs;

import static garage.core.ErrorCode.CONFLICT;
import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNull;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** The verbs that move the files of a session or a task. */
final class FileVerbs {
    static final Input OUTPUT = Input.text("-o|--output FILE", "output", "Save it here (default: stdout).");

    private static final View FILES = View.table(
            "/files",
            Column.size("Size", "/size"),
            Column.time("Modified", "/modified_at"),
            Column.text("Path", "/path"));

    private FileVerbs() {}

    /** Files are taken from the route {@code out}, and sent to the route {@code in}. */
    static List<Verb> of(Input id, String out, String in) {
        return List.of(
                Verb.of("files", "List its files.", "GET " + out, FILES, id),
                Verb.doing(
                        "upload",
                        "Send it files and folders.",
                        call -> call.show(upload(call, in, found(call.take("files"), call.text("to"))), FILES),
                        id,
                        Input.list("FILE...", "files", "Each keeps its own name. Links inside a folder are left out."),
                        Input.text("--to DIR", "to", "A folder on the server to put them in.")),
                Verb.doing(
                        "download",
                        "Fetch its files.",
                        call -> download(call, out),
                        id,
                        Input.list("[PATH...]", "paths", "Files or folders (default: all)."),
                        Input.text(
                                "-o|--output DIR",
                                "output",
                                "The folder to put them in (default: this one), or - for stdout."),
                        Input.flag("--force", "force", "Replace files that are there.")),
                Verb.of(
                        "delete-file",
                        "Delete one of its files or folders.",
                        "DELETE " + out + "/<path>",
                        View.says("Deleted {path}."),
                        id,
                        Input.text("PATH", "path", "As listed.")));
    }

    /** Saves or prints a reply that is not JSON. */
    static int fetch(Invocation call, String route) throws IOException, InterruptedException {
        var request = Request.of(route, call.values());
        String output = call.text("output");
        if (!output.isEmpty() && !output.equals("-")) {
            long size = call.transfers().save(request, Path.of(output));
            return call.show(Json.object().put("path", output).put("size", size), View.says("Saved {output}."));
        }
        if (call.json()) {
            throw GarageException.invalid("This is not JSON. Leave out --json, or save it with -o");
        }
        call.transfers().print(request);
        return Exit.OK;
    }

    /** The local files that these paths name, by the name that each is to have on the server. */
    static Map<String, Path> found(JsonNode paths, String folder) throws IOException {
        var files = new TreeMap<String, Path>();
        for (var named : paths) {
            Path given = Path.of(named.asString());
            Path real = given.toRealPath();
            String own = String.valueOf(given.normalize().getFileName());
            Path top = Path.of(folder).resolve(own.equals("..") ? "" : own);
            try (var walk = Files.walk(real)) {
                for (Path file : walk.filter(each -> Files.isRegularFile(each, LinkOption.NOFOLLOW_LINKS))
                        .toList()) {
                    String name = top.resolve(real.relativize(file)).toString();
                    if (files.put(name, file) != null) {
                        throw GarageException.invalid("Two of the files would both be " + name);
                    }
                }
            }
        }
        if (files.isEmpty() && !paths.isEmpty()) {
            throw GarageException.invalid("There is no regular file to send");
        }
        return files;
    }

    static JsonNode upload(Invocation call, String route, Map<String, Path> files)
            throws IOException, InterruptedException {
        String target = Request.of("POST " + route, call.values()).target();
        var reply = Json.object();
        var stored = reply.putArray("files");
        for (var file : files.entrySet()) {
            call.transfers()
                    .upload(target, file.getValue(), file.getKey())
                    .path("files")
                    .forEach(stored::add);
        }
        return reply;
    }

    private static int download(Invocation call, String route) throws IOException, InterruptedException {
        var wanted =
                wanted(call.call("GET " + route).path("files").valueStream().toList(), call.take("paths"));
        String one = "GET " + route + "/<path>";
        if (call.text("output").equals("-")) {
            if (wanted.size() != 1) {
                throw GarageException.invalid("-o - takes exactly one file");
            }
            call.values().set("path", wanted.getFirst().path("path"));
            return fetch(call, one);
        }
        Path folder = Path.of(call.text("output")).toAbsolutePath();
        for (var file : wanted) { // All are checked before any is written.
            place(folder, file, call.flag("force"));
        }
        var reply = Json.object();
        var saved = reply.putArray("files");
        for (var file : wanted) {
            Path place = place(folder, file, call.flag("force"));
            Files.createDirectories(requireNonNull(place.getParent()));
            call.transfers().save(Request.of(one, call.values().set("path", file.path("path"))), place);
            saved.add(file);
        }
        return call.show(reply, FILES);
    }

    private static List<JsonNode> wanted(List<JsonNode> all, JsonNode paths) {
        var wanted = new LinkedHashSet<>(paths.isEmpty() ? all : List.of());
        for (var path : paths) {
            String under = path.asString().replaceFirst("/*$", "/");
            var found = all.stream()
                    .filter(file -> (file.path("path").asString("") + "/").startsWith(under))
                    .toList();
            if (found.isEmpty()) {
                throw new GarageException(NOT_FOUND, "There is no file " + path.asString());
            }
            wanted.addAll(found);
        }
        return List.copyOf(wanted);
    }

    /** An agent chose the name, so it may not leave the folder, pass through a link, or give git a hook to run. */
    private static Path place(Path folder, JsonNode file, boolean replace) {
        String name = file.path("path").asString("");
        Path place = folder;
        for (String part : name.split("/", -1)) {
            place = place.resolve(part);
            if (part.matches("(?i)\\.{0,2}|\\.git") || Files.isSymbolicLink(place)) {
                throw GarageException.invalid(
                        name
                                + " would be written through a link, into .git or outside the folder. Name the other files, or fetch it with -o -");
            }
        }
        if (!replace && Files.exists(place)) {
            throw new GarageException(CONFLICT, place + " exists. Give --force to replace it");
        }
        return place;
    }
}
