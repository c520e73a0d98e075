package garage.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;

/** Runs the programs with which tests prepare and inspect things. */
final class Programs {
    private Programs() {}

    /** Returns what it printed. */
    static String succeeded(Server.Exit exit) {
        assertThat(exit.code()).as(exit::toString).isZero();
        return exit.out();
    }

    static String run(ProcessBuilder program) {
        return succeeded(Server.run(program));
    }

    /** Makes a repository of one commit, whose one file, {@code answer}, says "none". Returns its path. */
    static String toyRepo(Path folder) {
        run(new ProcessBuilder("sh", "-ec", """
                git init -qb main "$0"; cd "$0"; echo none > answer; git add .
                git -c user.name=t -c user.email=t@example.com commit -qm Start""", folder.toString()));
        return folder.toString();
    }
}
