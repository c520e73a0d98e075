package garage.server.glorp;

import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Ids;
import garage.core.Json;
import garage.core.files.Folder;
import garage.core.mcp.McpServers;
import garage.core.workspace.Setup;
import garage.core.workspace.Workspace;
import garage.core.workspace.Workspaces;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One namespace's workspaces. The source's own are copied, and the operator's other folders are attached where they are.
 * Its files name each by the absolute path that it had, which is not where it is if the directory has been moved.
 */
final class WorkspacesImport {
    /**
     * @param files null if there is nothing to copy
     * @param within where in those the workspace is
     */
    private record Move(Path recorded, @Nullable Folder files, String within, Path to) {}

    private final Source source;
    private final Import.Target target;
    private final Workspaces workspaces;
    private final McpServers mcp;
    private final Set<String> tenants;
    private final Map<Path, JsonNode> registered = new HashMap<>();
    private final Map<Path, Workspace> arrived = new ConcurrentHashMap<>();

    WorkspacesImport(Source source, Import.Target target, Workspaces workspaces, McpServers mcp, Set<String> tenants) {
        this.source = source;
        this.target = target;
        this.workspaces = workspaces;
        this.mcp = mcp;
        this.tenants = tenants;
    }

    static Path path(String recorded) {
        if (!recorded.matches("/[^\0]*")) {
            throw GarageException.invalid("Its folder is not named by an absolute path");
        }
        return Path.of(recorded).normalize();
    }

    /** Brings those that are registered and those that sessions use, and returns them by their recorded paths. */
    Map<Path, Workspace> run(Collection<Path> used) {
        var report = target.report();
        report.attempt(
                "workspaces",
                _ -> source.table("workspaces.json", "workspaces")
                        .forEach((id, row) -> report.attempt(
                                "workspace " + id,
                                _ -> registered.put(path(row.path("path").asString("")), row))));
        // One that holds another goes first, and brings the other's files.
        var families = Stream.concat(registered.keySet().stream(), used.stream())
                .distinct()
                .map(this::move)
                .sorted(Comparator.comparing(Move::to).thenComparing(move -> !registered.containsKey(move.recorded())))
                .collect(Collectors.groupingBy(move -> family(move.to())));
        Batch.each(families.values(), family -> {
            var done = new ArrayList<Workspace>();
            family.forEach(move -> report.attempt("workspace " + move.recorded(), own -> {
                done.add(bring(move, done, own));
                arrived.put(move.recorded(), done.getLast());
            }));
        });
        report.attempt(
                "workspaces",
                _ -> Source.names(source.sandboxes()).stream()
                        .filter(name -> !families.containsKey(workspaces.area().managed(name))
                                && !(target.isDefault() && tenants.contains(name)))
                        .forEach(name -> report.about(
                                        source.sandboxes().resolve(name).toString())
                                .skip("No workspace, session or task names it")));
        return arrived;
    }

    private Workspace bring(Move move, List<Workspace> family, Report report) {
        var twin =
                family.stream().filter(other -> other.path().equals(move.to())).findFirst();
        if (twin.isPresent()) {
            return twin.get(); // One folder, under its names before and after a move.
        }
        var earlier = target.journal().mark(Report.Kind.WORKSPACE, key(move));
        if (earlier.isPresent()) {
            var workspace = workspaces
                    .find(earlier.get())
                    .orElseThrow(() -> GarageException.invalid("It was imported before, and has been deleted since"));
            report.count(Report.Kind.WORKSPACE, false);
            return workspace;
        }
        boolean managed = workspaces.area().isManaged(move.to());
        boolean filled = !Source.names(move.to()).isEmpty();
        if (managed && filled && family.stream().noneMatch(other -> move.to().startsWith(other.path()))) {
            throw GarageException.invalid("Garage has other files at " + move.to());
        }
        var row = registered.getOrDefault(move.recorded(), Json.MAPPER.missingNode());
        var like = new Workspace(
                row.path("id").asString("").matches("ws_\\w{1,64}")
                        ? row.get("id").asString()
                        : idOf(move.recorded()),
                requireNonNullElse(
                        Source.text(row.path("name")),
                        String.valueOf(move.recorded().getFileName())),
                move.to(),
                Instant.ofEpochMilli(Source.time(row.path("createdAt"), System.currentTimeMillis())));
        Setup setup = site -> {
            if (move.files() != null && !filled) {
                site.files().copyIn(move.files(), move.within(), ".");
            }
            return new WorkspaceSecrets(site, managed, report).moveTo(mcp);
        };
        var workspace = workspaces.adopt(
                like,
                move.recorded().toString(),
                setup,
                made -> target.journal().noting(Report.Kind.WORKSPACE, key(move), made.id()));
        if (!managed) {
            report.note("It is attached where it is, so sessions here change those very files");
        } else if (move.files() == null) {
            report.note(
                    "It starts empty: its folder is gone, is not this namespace's to use, or needs --source-workspace-root to be found");
        }
        report.count(Report.Kind.WORKSPACE, true);
        return workspace;
    }

    private Move move(Path recorded) {
        var area = workspaces.area();
        var within = within(recorded);
        if (within.isPresent()) {
            String path = within.get().toString();
            return new Move(
                    recorded,
                    Files.exists(source.sandboxes().resolve(path)) ? new Folder(source.sandboxes()) : null,
                    path,
                    path.isEmpty() ? area.managed("ws.root") : area.path().resolve(path));
        }
        var apart = area.managed("ws." + idOf(recorded).substring("ws_".length()));
        Path real = Folder.real(recorded);
        if (target.isDefault() && Files.isDirectory(real) && !real.equals(source.folder())) {
            if (real.startsWith(source.folder())) {
                return new Move(recorded, new Folder(real), "", apart);
            }
            try {
                Path attached = area.named(real.toString(), true);
                if (!area.isManaged(attached)) {
                    return new Move(recorded, null, "", attached);
                }
            } catch (GarageException e) {
                // It holds Garage's own folders. Its conversations are worth having without it.
            }
        }
        return new Move(recorded, null, "", apart);
    }

    /** Where it is among the source's sandboxes: at its path, or at what follows their folder's name in that. */
    private Optional<Path> within(Path recorded) {
        Path root = source.sandboxes();
        return Stream.of(recorded, Folder.real(recorded))
                .filter(path -> path.startsWith(root))
                .map(root::relativize)
                .findFirst()
                .or(() -> IntStream.range(1, recorded.getNameCount())
                        .filter(at -> recorded.getName(at - 1).equals(root.getFileName()))
                        .mapToObj(at -> recorded.subpath(at, recorded.getNameCount()))
                        .filter(path -> Files.exists(root.resolve(path)))
                        .findFirst());
    }

    private Path family(Path to) {
        var area = workspaces.area();
        return area.isManaged(to)
                ? area.path().resolve(area.path().relativize(to).getName(0))
                : to;
    }

    /** The same wherever either directory is. */
    private String key(Move move) {
        var area = workspaces.area();
        return (area.isManaged(move.to()) ? area.path().relativize(move.to()) : move.to()).toString();
    }

    private static String idOf(Path recorded) {
        return "ws_" + Ids.sha256(recorded.toString()).substring(0, 12);
    }
}
