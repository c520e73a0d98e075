package garage.templates;

import static garage.core.GarageException.require;
import static garage.core.Json.orNone;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;
import garage.core.Secret;
import garage.core.mcp.McpServer;
import garage.core.net.Network;
import garage.templates.box.BoxSection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A template as its author wrote it, placeholders unfilled. {@code template.schema.json} describes the same for editors. */
@JsonNaming(SnakeCaseStrategy.class)
public record Template(
        @JsonProperty("$schema") @Nullable String schema,
        @Nullable String name,
        @Nullable String description,
        @Nullable List<Param> params,
        @Nullable List<Repo> repos,
        @Nullable Map<String, Secret> env,
        @Nullable List<Step> steps,
        @Nullable List<Skill> skills,
        @Nullable String systemPrompt,
        @Nullable List<McpServer> mcp,
        @Nullable JsonNode deliverable,
        @Nullable Network network,
        @Nullable Network setupNetwork,
        @Nullable Long timeoutMs,
        @Nullable Boolean cache,
        @Nullable BoxSection box) {
    public static final int MAX_BYTES = 4 << 20;
    public static final String PARAM_NAME = "[\\w.-]+";
    private static final int MAX_ITEMS = 500;

    public Template {
        require(
                Stream.of(repos, env, steps, skills, systemPrompt, mcp, deliverable, network, box)
                        .anyMatch(section -> section != null && !(section instanceof JsonNode node && node.isNull())),
                "A template needs one of `steps`, `repos`, `env`, `skills`, `system_prompt`, `mcp`, `deliverable`, `network` and `box`");
        require(
                orNone(repos).size() + orNone(steps).size() + orNone(skills).size() <= MAX_ITEMS,
                "A template may have at most " + MAX_ITEMS + " repos, steps and skills in all");
        require(
                timeoutMs == null || (timeoutMs >= 1 && timeoutMs <= 86_400_000),
                "`timeout_ms` must be from 1 to 86400000");
        require(
                env == null || env.keySet().stream().allMatch(variable -> variable.matches("[A-Za-z_]\\w*")),
                "`env` names must be letters, digits and _, and not start with a digit");
        require(
                orNone(params).stream().map(Param::name).distinct().count()
                        == orNone(params).size(),
                "`params` has a name twice");
        if (name != null) {
            requireName(name);
        }
    }

    public record Param(
            String name,
            @Nullable String description,
            @Nullable Boolean required,
            @JsonProperty("default") @Nullable String fallback,
            @Nullable Boolean secret) {
        public Param {
            require(name.matches(PARAM_NAME), "`name` must be letters, digits, _, . and -");
        }

        /** As listings show it: with both flags, and without a secret's default. */
        public Param shown() {
            return new Param(
                    name,
                    description,
                    Boolean.TRUE.equals(required),
                    hidden() && fallback != null ? "***" : fallback,
                    hidden());
        }

        public boolean hidden() {
            return Boolean.TRUE.equals(secret);
        }
    }

    public enum Auth {
        GITHUB,
        NONE
    }

    public record Repo(
            String url,
            @Nullable String ref,
            @Nullable String dest,
            @Nullable Auth auth,
            @Nullable Integer depth,
            @Nullable Boolean submodules) {
        public Repo {
            requireDepth(depth);
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    public sealed interface Step {}

    @JsonTypeName("git-clone")
    public record GitClone(
            String repo,
            @Nullable String ref,
            @Nullable String dest,
            @Nullable Auth auth,
            @Nullable Integer depth,
            @Nullable Boolean submodules)
            implements Step {
        public GitClone {
            requireDepth(depth);
        }
    }

    @JsonTypeName("shell")
    public record Shell(String command) implements Step {
        public Shell {
            require(
                    command.indexOf('\0') < 0 && command.getBytes(UTF_8).length <= 100_000,
                    "`command` must be under 100 KB and hold no NUL");
        }
    }

    @JsonTypeName("copy")
    public record Copy(String from, String to) implements Step {}

    public record Skill(
            @Nullable String name,
            @Nullable String description,
            @Nullable String content,
            @Nullable List<SkillFile> files,
            @Nullable String from) {
        public Skill {
            require(
                    Stream.of(content, files, from).filter(Objects::nonNull).count() == 1,
                    "a skill needs exactly one of `content`, `files` and `from`");
            require(
                    name == null ? from != null : name.matches("\\w[\\w .-]{0,99}"),
                    "a skill needs a `name` of letters, digits, _, . and -");
            require(
                    files == null || files.stream().anyMatch(file -> file.path().equals(SkillFile.MAIN)),
                    "one of a skill's `files` must be " + SkillFile.MAIN);
        }
    }

    public record SkillFile(String path, String content) {
        public static final String MAIN = "SKILL.md";
    }

    static void requireName(String name) {
        require(
                name.matches("[^\\p{Cntrl}/]{1,200}") && !name.isBlank(),
                "`name` must be one line of 1 to 200 characters, without a slash");
    }

    private static void requireDepth(@Nullable Integer depth) {
        require(depth == null || depth >= 1, "`depth` must be 1 or more");
    }
}
