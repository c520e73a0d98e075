package garage.templates.provision;

import java.util.List;

/** Builds the POSIX sh script that checks out an uploaded bundle from {@code .git/uploaded}. */
final class BundleUnpacker {
    /**
     * {@code garage run} marks its commit with this subject. Such a commit holds the files as they are on the user's
     * disk, so git must not convert them again, and its body holds the user's exclude rules.
     */
    private static final String SCRIPT = """

            git init -q && git bundle unbundle .git/uploaded && rm .git/uploaded || exit
            message=$(git log -1 --format=%B "$commit") || exit
            case $message in 'Garage working tree'*)
              mkdir -p .git/info
              printf '#%s\\n' "$message" > .git/info/exclude
              echo '* -text -eol -filter -ident !working-tree-encoding' > .git/info/attributes
            esac
            git checkout -q --detach "$commit"
            """;

    private BundleUnpacker() {}

    static ShellScript buildScript(String commit) {
        return ShellScript.of(List.of("commit=", SCRIPT), List.of(commit));
    }
}
