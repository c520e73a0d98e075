package garage.server.doctor;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.stream.Stream;

/**
 * What this machine says of why a sandbox cannot start on it.
 *
 * @param root where its {@code /proc} and its programs are found
 */
record Host(Path root) {
    private static final String APPARMOR = """
            AppArmor keeps user namespaces from this user, as on Ubuntu 24.04 and later. Allow them to bubblewrap alone:
              sudo apt-get install apparmor-profiles
              sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
              sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict""";
    private static final String CONTAINER = """
            This is a container, which must allow user namespaces and a new /proc. With Docker, start it with:
              --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined""";

    String cure() {
        var cures = new ArrayList<String>();
        if (!has("bwrap") || !has("perl") || !has("bash")) {
            cures.add("Install what a sandbox is made of:\n  sudo apt-get install bubblewrap perl-base bash");
        }
        boolean contained = Stream.of(".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io")
                .anyMatch(mark -> Files.exists(root.resolve(mark)));
        if (contained) {
            cures.add(CONTAINER);
        }
        if (is("kernel.apparmor_restrict_unprivileged_userns", "1")) {
            cures.add((contained ? "On the container's host: " : "") + APPARMOR);
        }
        if (is("user.max_user_namespaces", "0")) {
            cures.add(turnOn("user.max_user_namespaces=65536"));
        }
        if (is("kernel.unprivileged_userns_clone", "0")) {
            cures.add(turnOn("kernel.unprivileged_userns_clone=1"));
        }
        return cures.isEmpty()
                ? "Whatever starts Garage must allow user namespaces and a new /proc. Under systemd, leave out"
                        + " RestrictNamespaces, SystemCallFilter, ProtectKernelTunables and ProtectProc."
                : String.join("\n", cures);
    }

    private static String turnOn(String setting) {
        return "User namespaces are off. Turn them on, and keep the setting in /etc/sysctl.d:\n  sudo sysctl "
                + setting;
    }

    private boolean has(String program) {
        return Stream.of("usr/local/bin", "usr/bin", "bin")
                .anyMatch(folder -> Files.exists(root.resolve(folder).resolve(program)));
    }

    private boolean is(String setting, String value) {
        // A line at once: these files answer only the first read.
        try (var reader = Files.newBufferedReader(root.resolve("proc/sys").resolve(setting.replace('.', '/')))) {
            return value.equals(reader.readLine());
        } catch (IOException e) {
            return false; // This kernel has no such setting.
        }
    }
}
