package garage.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DoctorTest {
    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource({
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns, 1, bwrap-userns-restrict",
        "proc/sys/kernel/apparmor_restrict_unprivileged_userns, 0, Under systemd",
        "proc/sys/user/max_user_namespaces, 0, sysctl user.max_user_namespaces",
        "proc/sys/kernel/unprivileged_userns_clone, 0, sysctl kernel.unprivileged_userns_clone=1",
        ".dockerenv, '', systempaths=unconfined"
    })
    void theCureFitsTheMachine(String file, String content, String cure) throws IOException {
        assertThat(new Host(root).cure()).contains("apt-get install bubblewrap");
        for (String name : List.of("usr/bin/bwrap", "usr/bin/perl", "bin/bash", file)) {
            Files.createDirectories(root.resolve(name).getParent());
            Files.writeString(root.resolve(name), content + "\n");
        }

        assertThat(new Host(root).cure()).contains(cure).doesNotContain("install bubblewrap");
    }

    @ParameterizedTest
    @CsvSource({"199, FAIL", "200, WARN", "1023, WARN", "1024, OK"})
    void theDiskIsRatedByItsFreeMegabytes(long free, Finding.Status status) {
        assertThat(Doctor.disk(root, free << 20).status()).isEqualTo(status);
    }
}
