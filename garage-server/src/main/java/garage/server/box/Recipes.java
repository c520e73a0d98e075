package garage.server.box;

import static garage.core.Json.orNone;
import static java.util.stream.Collectors.joining;

import garage.core.Json;
import garage.core.Text;
import garage.core.sandbox.Layout;
import garage.templates.box.Base;
import garage.templates.box.Manifest;
import garage.templates.box.Packages;
import garage.templates.box.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files that tell a platform how to make an image of a box, and how to start it. */
record Recipes(Manifest manifest) {
    private static final int USER = 10_001;
    private static final String DATA = "/var/lib/glovebox";
    private static final String ADD_USER =
            "useradd --uid " + USER + " --user-group --create-home --home-dir " + DATA + " glovebox";
    private static final List<String> SERVE =
            words("java -XX:+UseSerialGC -Xms48m -XX:MaxRAMPercentage=40 -XX:+ExitOnOutOfMemoryError"
                    + " -jar /app/server/garage.jar box serve /app/server --host 0.0.0.0 --data-dir " + DATA);

    String dockerfile() {
        var packages = packages();
        var steps = new ArrayList<String>();
        steps.add("apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends"
                + quoted(packages.apt()) + " && rm -rf /var/lib/apt/lists/*");
        steps.addAll(installs(packages));
        return """
                # %s %s, written by `garage box build`. The next build replaces this file.
                #
                # Commands run in bubblewrap, which needs user namespaces and a /proc of its own:
                #   docker run --env-file .env -p 8080:8080 --security-opt seccomp=unconfined \\
                #     --security-opt apparmor=unconfined --security-opt systempaths=unconfined IMAGE
                # Without them the box does not start. Each socket's sandbox has its own %s.
                FROM eclipse-temurin:25-jre AS java
                FROM %s
                USER root
                COPY --from=java /opt/java/openjdk /opt/java/openjdk
                %s
                COPY server /app/server
                ENV PATH=/opt/java/openjdk/bin:$PATH LC_ALL=C.UTF-8 GLOVEBOX_PORT=8080
                USER %d:%d
                WORKDIR %s
                EXPOSE 8080
                ENTRYPOINT %s
                CMD []
                """.formatted(
                manifest.name(),
                manifest.version(),
                manifest.fs().values().stream().map(Layout.Place::path).collect(joining(", ")),
                Base.of(manifest.base()).image(),
                steps.stream().map(step -> "RUN " + step).collect(joining("\n")),
                USER,
                USER,
                DATA,
                Json.text(Stream.concat(Stream.of("tini", "--"), SERVE.stream()).toList()));
    }

    /** All by apt, since a sandbox sees /usr and not Nix's store. A JSON string or array is a TOML one. */
    String nixpacks() {
        var packages = new Packages(List.of("openjdk-25-jre-headless"), null, null).and(packages());
        return """
                # %s %s, written by `garage box build`. The next build replaces this file.
                providers = []

                [variables]
                GLOVEBOX_PORT = "8080"
                LC_ALL = "C.UTF-8"

                [phases.setup]
                aptPkgs = %s

                [phases.install]
                dependsOn = ["setup"]
                cmds = %s

                [start]
                cmd = %s
                """.formatted(
                        manifest.name(),
                        manifest.version(),
                        Json.text(orNone(packages.apt())),
                        Json.text(installs(packages)),
                        Json.text("exec tini -- setpriv --reuid %d --regid glovebox --clear-groups %s"
                                .formatted(USER, String.join(" ", SERVE))));
    }

    String environment() {
        var text = new StringBuilder("""
                # The text of glovebox.key.
                GLOVEBOX_KEY=
                GLOVEBOX_PORT=8080
                # Where clients reach the box. They send the key to it when they fetch a file.
                # GLOVEBOX_PUBLIC_URL=
                # The key of a model provider, such as:
                # ANTHROPIC_API_KEY=
                """);
        var policies = manifest.storagePolicy();
        if (Stream.of(policies.inputs(), policies.outputs())
                .anyMatch(policy -> !policy.using(Policy.Adapter.S3).isEmpty())) {
            text.append(
                    "AWS_ACCESS_KEY_ID=\nAWS_SECRET_ACCESS_KEY=\n# For a store other than Amazon's:\n# AWS_ENDPOINT_URL_S3=\n");
        }
        manifest.env()
                .forEach((name, variable) -> text.append("\n# %s%s.%s\n%s=%s\n"
                        .formatted(
                                Boolean.TRUE.equals(variable.required()) ? "Required" : "Optional",
                                Boolean.TRUE.equals(variable.secret()) ? ", and secret" : "",
                                variable.description() == null
                                        ? ""
                                        : " " + variable.description().replaceAll("\\p{Cntrl}+", " "),
                                name,
                                // Left empty, a default that cannot stand on a line applies all the same.
                                Optional.ofNullable(variable.fallback())
                                        .filter(value -> value.matches("[\\w.,:/@+=-]*"))
                                        .orElse(""))));
        return text.toString();
    }

    private Packages packages() {
        var wanted = Base.of(manifest.base()).packages().and(manifest.packages());
        var tools = new ArrayList<>(words("bubblewrap ca-certificates curl git tini"));
        if (!orNone(wanted.pip()).isEmpty()) {
            tools.add("python3-pip");
        }
        if (!orNone(wanted.npm()).isEmpty()) {
            tools.add("npm");
        }
        return new Packages(tools, null, null).and(wanted);
    }

    /** Into /usr, where a sandbox finds them. */
    private static List<String> installs(Packages packages) {
        var steps = new ArrayList<String>();
        if (!orNone(packages.pip()).isEmpty()) {
            steps.add("PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir" + quoted(packages.pip()));
        }
        if (!orNone(packages.npm()).isEmpty()) {
            steps.add("npm install --global" + quoted(packages.npm()));
        }
        steps.add(ADD_USER);
        return steps;
    }

    private static String quoted(@Nullable List<String> names) {
        return orNone(names).stream()
                .map(name -> " " + (name.matches("[\\w.+-]+") ? name : Text.shellWord(name)))
                .collect(joining());
    }

    private static List<String> words(String line) {
        return List.of(line.split(" ", -1));
    }
}
