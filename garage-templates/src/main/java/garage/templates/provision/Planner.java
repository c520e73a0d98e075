package garage.templates.provision;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.mcp.McpServer;
import garage.core.net.Network;
import garage.core.sandbox.Envelope;
import garage.templates.Entry;
import garage.templates.Template;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a template and its params into a plan, refusing whatever their authors may not do. It changes nothing. */
final class Planner {
    private static final String SKILLS = ".claude/skills/";
    private static final int MAX_URL = 2000;
    private static final Pattern PLAIN_REPO =
            Pattern.compile("https?://(?!.*/\\.*(/|$))[^/@?#\\\\]+/[\\w.~-]+/[\\w.~/-]+");
    private static final Pattern BEFORE_PATH = Pattern.compile("[a-zA-Z+]+://[^/]*/");
    /** Stands for any workspace or skill folder, to see whether a path stays inside one. */
    private static final Folder ANYWHERE = new Folder(Path.of("/workspace"));

    private final Entry.Usable entry;
    private final Placeholders placeholders;
    private final Grants grants;

    Planner(Entry.Usable entry, Placeholders placeholders, Grants grants) {
        this.entry = entry;
        this.placeholders = placeholders;
        this.grants = grants;
    }

    Plan plan() {
        var template = entry.template();

        var actions = new ArrayList<Action>();
        Json.orNone(template.repos()).forEach(repo -> actions.add(clone(repo)));
        Json.orNone(template.steps())
                .forEach(step -> actions.add(
                        switch (step) {
                            case Template.GitClone it ->
                                clone(new Template.Repo(
                                        it.repo(),
                                        it.ref(),
                                        requireNonNullElse(it.dest(), "."),
                                        it.auth(),
                                        it.depth(),
                                        it.submodules()));
                            case Template.Shell(var command) ->
                                new Action.Run(label("run", command), placeholders.script(command));
                            case Template.Copy copy -> copy(copy);
                        }));
        Json.orNone(template.skills()).forEach(skill -> actions.add(skill(skill)));
        if (template.systemPrompt() != null) {
            actions.add(new Action.Instruct("write the system prompt", placeholders.text(template.systemPrompt())));
        }
        var env = new TreeMap<String, String>();
        Secret.revealValues(requireNonNullElse(template.env(), Map.of()))
                .forEach((name, value) -> env.put(name, variable(name, placeholders.text(value))));
        var tokenRepos = actions.stream()
                .flatMap(action -> action instanceof Action.Clone clone && clone.minted()
                        ? Stream.of(clone.url())
                        : Stream.empty())
                .distinct()
                .toList();
        var network = requireNonNullElse(template.network(), Network.PUBLIC);
        return new Plan(
                actions,
                Json.orNone(template.mcp()).stream().map(this::server).toList(),
                new Envelope(network, env, tokenRepos, null).withSecrets(placeholders.getSecrets()),
                requireNonNullElse(template.setupNetwork(), network),
                Duration.ofMillis(requireNonNullElse(template.timeoutMs(), 600_000L)),
                Boolean.TRUE.equals(template.cache())
                        ? Json.text(List.of(entry.document(), placeholders.all(), actions))
                        : null,
                placeholders.gaveStepsServerValues());
    }

    static List<Action> planCheckout(Checkout checkout) {
        return switch (checkout) {
            case Checkout.Repository(var url, var commit, var minted) ->
                List.of(new Action.Clone("clone the repo", url, commit, "", null, true, true, minted));
            case Checkout.Bundle(var file, var commit) ->
                List.of(
                        new Action.Copy(
                                "copy the bundle", String.valueOf(file.getParent()), file.toString(), ".git/uploaded"),
                        new Action.Run("unpack the bundle", BundleUnpacker.buildScript(commit)));
        };
    }

    private Action clone(Template.Repo repo) {
        var filled = placeholders.fill(repo.url());
        if (filled.text().length() > MAX_URL) {
            throw GarageException.invalid("A repository's URL may have at most " + MAX_URL + " characters");
        }
        String url = filled.text().strip().replaceFirst("(?<=[^/])/++$", "");
        requireOwnHost(filled, filled.holdsServerValue());
        boolean minted = repo.auth() == Template.Auth.GITHUB;
        if (minted && !PLAIN_REPO.matcher(url).matches()) {
            throw GarageException.invalid("With `auth: github` a URL must be like https://host/owner/name");
        }
        // A token opens the repository to whoever asked, so unless an admin allows more they may choose only its last
        // name.
        if (minted
                && filled.trustedLength()
                        <= filled.text().replaceFirst("/\\s*$", "").lastIndexOf('/')
                && !grants.coversRepo(url)) {
            throw GarageException.invalid(
                    "This namespace may not have a token for that repository; an admin can grant it under `repos`");
        }
        String ref = repo.ref() == null ? "" : placeholders.text(repo.ref());
        String dest = repo.dest() != null ? placeholders.text(repo.dest()) : folderName(url);
        return new Action.Clone(
                label("clone", repo.url()),
                url,
                ref.isEmpty() ? null : ref,
                inside("dest", dest),
                repo.depth(),
                Boolean.TRUE.equals(repo.submodules()),
                filled.trusted(),
                minted);
    }

    private Plan.Server server(McpServer server) {
        var url = server.url() == null ? null : placeholders.fill(server.url());
        var secrets = new ArrayList<Placeholders.Filled>();
        UnaryOperator<String> secret = text -> {
            secrets.add(placeholders.fill(text));
            return secrets.getLast().text();
        };
        var identities = server.identities() == null
                ? null
                : server.identities().stream()
                        .map(identity -> new McpServer.Identity(
                                identity.name(),
                                identity.token() == null
                                        ? null
                                        : Secret.of(
                                                secret.apply(identity.token().reveal())),
                                filled(identity.headers(), secret),
                                identity.label()))
                        .toList();
        if (url != null) {
            requireOwnHost(
                    url,
                    url.holdsServerValue()
                            || secrets.stream().anyMatch(value -> value.trusted() || value.holdsServerValue()));
        }
        return new Plan.Server(
                new McpServer(
                        server.provider(),
                        url == null ? null : url.text(),
                        server.command(),
                        server.args() == null
                                ? null
                                : server.args().stream()
                                        .map(argument -> Secret.of(placeholders.text(argument.reveal())))
                                        .toList(),
                        filled(server.env(), placeholders::text),
                        server.defaultIdentity(),
                        identities),
                url != null && url.trusted());
    }

    /** Or a tenant could have the operator's secret sent to a host of its own. */
    private void requireOwnHost(Placeholders.Filled url, boolean carriesSecret) {
        var beforePath = BEFORE_PATH.matcher(url.text());
        if (entry.trusted()
                && carriesSecret
                && !url.trusted()
                && !(beforePath.lookingAt() && beforePath.end() <= url.trustedLength())) {
            throw GarageException.invalid(
                    "A URL that is sent a secret of the server's cannot take its host from a param");
        }
    }

    private static @Nullable Map<String, Secret> filled(
            @Nullable Map<String, Secret> fields, UnaryOperator<String> fill) {
        return fields == null
                ? null
                : fields.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey,
                                field -> Secret.of(fill.apply(field.getValue().reveal()))));
    }

    private Action copy(Template.Copy copy) {
        var from = placeholders.fill(copy.from());
        String label = label("copy to", copy.to());
        String to = inside("to", placeholders.text(copy.to()));
        try {
            Path source = requireNonNullElse(entry.folder(), Path.of("/"))
                    .resolve(from.text())
                    .normalize();
            if (from.trusted()) {
                Path real = source.toRealPath();
                return new Action.Copy(
                        label, requireNonNullElse(real.getParent(), real).toString(), real.toString(), to);
            }
            Path granted = grants.folderHolding(source)
                    .orElseThrow(
                            () -> GarageException.invalid(
                                    "`copy` reads the server's disk; an admin can grant this namespace a folder under `paths`"));
            return new Action.Copy(
                    label,
                    granted.toRealPath().toString(),
                    granted.relativize(source).toString(),
                    to);
        } catch (IOException | InvalidPathException e) {
            throw GarageException.invalid("The source of `" + label + "` is not there");
        }
    }

    private Action skill(Template.Skill skill) {
        if (skill.from() != null) {
            var library = entry.skillFolder(skill.from());
            String name = requireNonNullElse(
                    skill.name(),
                    Path.of(library.relative(skill.from())).getFileName().toString());
            return new Action.Copy("install the skill " + name, library.root().toString(), skill.from(), SKILLS + name);
        }
        var files = new TreeMap<String, String>();
        Json.orNone(skill.files())
                .forEach(file -> files.put(
                        SKILLS + skill.name() + "/" + inside("path", file.path()), placeholders.text(file.content())));
        if (skill.content() != null) {
            String content = placeholders.text(skill.content());
            String name = requireNonNull(skill.name());
            files.put(
                    SKILLS + name + "/" + Template.SkillFile.MAIN,
                    content.startsWith("---")
                            ? content
                            : "---\nname: " + yaml(name) + "\ndescription: "
                                    + yaml(requireNonNullElse(skill.description(), name)) + "\n---\n\n" + content);
        }
        return new Action.Write("install the skill " + skill.name(), files);
    }

    private static String folderName(String url) {
        String path = url.replaceFirst("/?\\.git$", "");
        return path.substring(
                Math.max(path.lastIndexOf('/'), Math.max(path.lastIndexOf(':'), path.lastIndexOf('@'))) + 1);
    }

    private static String variable(String name, String value) {
        if (value.indexOf('\0') >= 0 || value.getBytes(UTF_8).length > 100_000) {
            throw GarageException.invalid("`env." + name + "` must be under 100 KB and hold no NUL");
        }
        return value;
    }

    private static String inside(String field, String path) {
        try {
            if (!path.startsWith("/")) {
                return ANYWHERE.relative(path);
            }
        } catch (GarageException e) {
            // Refused below.
        }
        throw GarageException.invalid("`" + field + "` must be a relative path that stays inside its folder");
    }

    /** A JSON string is a YAML one. */
    private static String yaml(String text) {
        return text.matches("[A-Za-z][\\w ,.()/-]*") ? text : Json.text(text);
    }

    private static String label(String verb, String subject) {
        return verb + " "
                + Text.head(
                        SecretDetector.mask(subject)
                                .replaceAll("://[^/\\s]*@", "://")
                                .strip()
                                .lines()
                                .findFirst()
                                .orElse(""),
                        80);
    }
}
