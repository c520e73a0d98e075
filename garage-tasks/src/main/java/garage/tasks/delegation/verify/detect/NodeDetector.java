package garage.tasks.delegation.verify.detect;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Detects npm, pnpm and Yarn. A package manager that is pinned or missing is installed under the home directory. */
final class NodeDetector {
    private static final Set<String> PROGRAMS =
            Set.of("node", "npm", "npx", "pnpm", "yarn", "jest", "vitest", "mocha", "tsx");
    private static final List<String> INSTALL_TRIGGERS = List.of(
            "/dependencies",
            "/devDependencies",
            "/optionalDependencies",
            "/peerDependencies",
            "/workspaces",
            "/scripts/preinstall",
            "/scripts/install",
            "/scripts/postinstall",
            "/scripts/prepare");
    private static final String NPM_OPTIONS = " --no-audit --no-fund --prefer-offline";
    private static final String NPM_REGISTRY = "npm config get registry";
    private static final Pattern PINNED_MANAGER =
            Pattern.compile("(npm|pnpm|yarn)@([0-9][0-9A-Za-z.-]{0,40})(\\+[0-9A-Za-z.]{0,200})?");

    private NodeDetector() {}

    static Optional<BuildTool> detectTool(ProjectFiles files) {
        if (!files.hasAny("package.json")) {
            return Optional.empty();
        }
        var manifest = files.readJson("package.json");
        var pinned = PINNED_MANAGER.matcher(manifest.path("packageManager").asString(""));
        String version = pinned.matches() ? pinned.group(2) : null;
        String manager = version != null
                ? pinned.group(1)
                : files.hasAny("pnpm-lock.yaml", "pnpm-workspace.yaml")
                        ? "pnpm"
                        : files.hasAny("yarn.lock") && !files.hasAny("package-lock.json") ? "yarn" : "npm";
        var tool = switch (manager) {
            case "pnpm" -> describePnpm(files, manifest, version);
            case "yarn" -> describeYarn(files, manifest, version);
            default -> describeNpm(files, manifest);
        };
        boolean hasWorkspaces = manifest.has("workspaces")
                || files.readText("pnpm-workspace.yaml").contains("packages:");
        if (!hasWorkspaces || !PackageScripts.isDefined(manifest, "build") || tool.setupCommand() == null) {
            return Optional.of(tool);
        }
        // Workspaces import each other's build output. The build may fail, since fixing it may be the task.
        String setupCommand = tool.setupCommand() + " && { " + manager + " run build || true; }";
        return Optional.of(new BuildTool(PROGRAMS, setupCommand, tool.testCommand(), tool.registryCommand()));
    }

    private static BuildTool describeNpm(ProjectFiles files, JsonNode manifest) {
        boolean needsInstall =
                INSTALL_TRIGGERS.stream().map(manifest::at).anyMatch(value -> value.isString() || !value.isEmpty());
        String install =
                files.hasAny("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock";
        return new BuildTool(
                PROGRAMS,
                needsInstall ? install + NPM_OPTIONS : null,
                selectTestCommand(
                        manifest, "npm test", manifest.has("workspaces"), "npm test --workspaces --if-present"),
                NPM_REGISTRY);
    }

    /** The home directory is another mount than the workspace, so pnpm would otherwise put its store in the latter. */
    private static BuildTool describePnpm(ProjectFiles files, JsonNode manifest, @Nullable String version) {
        return new BuildTool(
                PROGRAMS,
                installManager("pnpm", "pnpm", version, "latest")
                        + " && mkdir -p ~/.config/pnpm"
                        + " && echo \"store-dir=$HOME/.local/share/pnpm/store\" >> ~/.config/pnpm/rc"
                        + " && echo \"storeDir: $HOME/.local/share/pnpm/store\" >> ~/.config/pnpm/config.yaml"
                        + " && pnpm install --prefer-offline"
                        + (files.hasAny("pnpm-lock.yaml") ? " --frozen-lockfile" : " --no-lockfile"),
                selectTestCommand(
                        manifest, "pnpm test", files.hasAny("pnpm-workspace.yaml"), "pnpm --recursive --no-bail test"),
                NPM_REGISTRY);
    }

    private static BuildTool describeYarn(ProjectFiles files, JsonNode manifest, @Nullable String version) {
        boolean isClassic = version != null ? version.startsWith("1.") : !files.hasAny(".yarnrc.yml");
        // Yarn 1 runs the release that .yarnrc.yml names in yarnPath.
        boolean isVendored = files.readText(".yarnrc.yml").contains("yarnPath");
        String installation = isVendored
                ? installManager("yarn", "yarn", null, "1")
                : isClassic
                        ? installManager("yarn", "yarn", version, "1")
                        : installManager("yarn", "@yarnpkg/cli-dist", requireNonNullElse(version, "latest"), "latest");
        return new BuildTool(
                PROGRAMS,
                installation
                        + (isClassic
                                ? " && yarn install --pure-lockfile --prefer-offline --non-interactive"
                                : " && yarn install --no-immutable"),
                selectTestCommand(
                        manifest,
                        "yarn test",
                        manifest.has("workspaces"),
                        isClassic ? "npm test --workspaces --if-present" : "yarn workspaces foreach --all run test"),
                isClassic ? "yarn config get registry" : "yarn config get npmRegistryServer");
    }

    private static String installManager(
            String program, String packageName, @Nullable String pinnedVersion, String defaultVersion) {
        String install = "npm install --prefix ~/.tools" + NPM_OPTIONS + " " + packageName + "@";
        return pinnedVersion != null
                ? install + pinnedVersion
                : "{ command -v " + program + " || " + install + defaultVersion + "; }";
    }

    private static @Nullable String selectTestCommand(
            JsonNode manifest, String rootCommand, boolean hasWorkspaces, String workspacesCommand) {
        return PackageScripts.isDefined(manifest, "test") ? rootCommand : hasWorkspaces ? workspacesCommand : null;
    }
}
