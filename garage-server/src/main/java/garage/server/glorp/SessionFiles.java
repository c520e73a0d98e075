package garage.server.glorp;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.session.AgentSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Where one session's files are: in a folder of its own, or, from older versions, side by side under its id. */
record SessionFiles(Source source, String id, boolean flat) {
    static final String ID = "[A-Za-z0-9][\\w-]{0,120}";

    static SessionFiles of(Source source, String id) {
        return new SessionFiles(
                source,
                id,
                !Files.isDirectory(source.folder().resolve("sessions").resolve(id)));
    }

    /** Of the flat files, one named {@code <id>__<agent>} beside that id's own is an agent's. */
    static Set<String> ids(Source source) {
        Path folder = source.folder().resolve("sessions");
        var names = new TreeSet<>(Source.names(folder));
        var ids = new TreeSet<String>();
        for (String name : names) {
            if (name.matches("[^.]+\\.json")) {
                boolean agent = IntStream.range(0, name.length())
                        .anyMatch(at -> name.startsWith("__", at) && names.contains(name.substring(0, at) + ".json"));
                if (!agent) {
                    ids.add(name.substring(0, name.indexOf('.')));
                }
            } else if (!name.contains(".") && Files.isDirectory(folder.resolve(name))) {
                ids.add(name);
            }
        }
        return ids;
    }

    String conversation(String agent) {
        if (agent.equals(AgentSpec.MAIN.id())) {
            return "sessions/" + id + (flat ? ".json" : "/session.json");
        }
        return "sessions/" + id + (flat ? "__" + agent + ".json" : "/agents/" + agent + "/session.json");
    }

    /** A damaged one is skipped on its own. */
    JsonNode beside(String name, Report report) {
        try {
            return source.json("sessions/" + id + (flat ? "." : "/") + name);
        } catch (GarageException e) {
            report.skip(e.getMessage());
            return Json.MAPPER.missingNode();
        }
    }

    Optional<LoggedError> findLastError() {
        return LoggedError.readLast(source.folder().resolve("sessions/" + id + (flat ? "." : "/") + "errors.log"));
    }

    /** Zero if there is no such conversation. */
    long lastActivity(String agent) {
        return source.folder().resolve(conversation(agent)).toFile().lastModified();
    }
}
