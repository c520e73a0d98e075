package garage.server.box;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.Json;
import garage.core.agent.Duty;
import garage.core.files.Folder;
import garage.core.model.ToolCall;
import garage.core.sandbox.Layout;
import garage.core.session.SessionEvent;
import garage.core.session.Turn;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.templates.box.Base;
import garage.templates.box.Manifest;
import garage.templates.box.Packages;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** What a box's agent is told of its place, and the two skills with which it can look again. */
record BoxDuty(Manifest manifest, Turn turn) implements Duty {
    static final List<String> SKILLS = List.of("environment", "workspace");

    private static final String INVOKE = "glove_invoke_skill";
    private static final int MAX_ENTRIES = 500;

    /** The {@code environment} skill, and with a version the reply to {@code GET /environment}. */
    @JsonInclude(NON_NULL)
    @JsonNaming(SnakeCaseStrategy.class)
    record Environment(
            String name,
            String version,
            String base,
            Map<String, Layout.Place> fs,
            Packages packages,
            Manifest.Limits limits,
            @Nullable Integer protocolVersion) {
        static Environment of(Manifest box, @Nullable Integer protocol) {
            return new Environment(
                    box.name(), box.version(), box.base(), box.fs(), box.packages(), box.limits(), protocol);
        }
    }

    /** One of {@link #SKILLS}, as JSON. */
    static String skill(String name, Manifest manifest, Folder sandbox) {
        if (name.equals("environment")) {
            return Json.text(Environment.of(manifest, null));
        }
        var entries = new LinkedHashMap<String, List<String>>();
        for (String mount : manifest.fs().keySet()) {
            var names = sandbox.mount(mount).orElseThrow().folder().names();
            entries.put(mount, names.stream().limit(MAX_ENTRIES).toList());
        }
        return Json.text(entries);
    }

    @Override
    public String instructions(String usual) {
        var text = new StringBuilder("[Glovebox environment]\n");
        manifest.fs().forEach((name, place) -> {
            String path = turn.sandbox().files().mount(name).orElseThrow().path();
            text.append("- %s: %s, %s%s.%s\n"
                    .formatted(
                            name,
                            path,
                            place.writable() ? "writable" : "read-only",
                            path.equals(place.path()) ? "" : "; use this path wherever you are told of " + place.path(),
                            switch (name) {
                                case Layout.WORK -> " The workspace.";
                                case Manifest.INPUT -> " The caller's files arrive here.";
                                case Manifest.OUTPUT ->
                                    " Each file that you make or change here goes back to the caller.";
                                default -> "";
                            }));
        });
        var apt = Json.orNone(
                Base.of(manifest.base()).packages().and(manifest.packages()).apt());
        if (!apt.isEmpty()) {
            text.append("Installed with apt: ").append(String.join(", ", apt)).append(".\n");
        }
        if (manifest.limits().timeout() != null) {
            text.append("Timeout for each request: ")
                    .append(manifest.limits().timeout())
                    .append(".\n");
        }
        if (manifest.limits().memory() != null) {
            text.append("Memory: ").append(manifest.limits().memory()).append(".\n");
        }
        text.append(
                "The skill environment describes this box, and the skill workspace lists what is in each mount.\n\n");
        // A box has no uploads folder, and has more to write to than the workspace.
        return text
                + usual.replaceAll("(?m)^(?>.*?uploads/).*+\n", "")
                        .replace("Only it, your home folder", "Only the writable mounts, your home folder");
    }

    @Override
    public Toolbox tools(Toolbox usual) {
        var spec = usual.specs().stream()
                .filter(tool -> tool.name().equals(INVOKE))
                .findFirst()
                .orElseThrow();
        return usual.only(name -> !name.equals(INVOKE)).with(spec, input -> {
            String name = input.path("name").asString("").replaceFirst("^[$/]", "");
            return !SKILLS.contains(name)
                    ? usual.bind(new ToolCall("", INVOKE, input, null))
                    : bench -> {
                        turn.defer(new SessionEvent.SkillLoaded(name));
                        return ToolOutput.of(skill(name, manifest, bench.files()));
                    };
        });
    }
}
