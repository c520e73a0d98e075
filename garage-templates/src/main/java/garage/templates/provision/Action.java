package garage.templates.provision;

import garage.core.files.Folder;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One thing that a plan does, with its placeholders filled and its author's rights checked. Labels hold no filled value. */
sealed interface Action {
    String label();

    /**
     * @param trusted whether the operator wrote the whole URL
     * @param minted whether it needs a token
     */
    record Clone(
            String label,
            String url,
            @Nullable String ref,
            String dest,
            @Nullable Integer depth,
            boolean submodules,
            boolean trusted,
            boolean minted)
            implements Action {}

    record Run(String label, ShellScript script) implements Action {}

    /** @param within the host folder that the source, {@code from}, cannot lead out of */
    record Copy(String label, String within, String from, String to) implements Action {
        Folder source() {
            return new Folder(Path.of(within));
        }
    }

    record Write(String label, Map<String, String> files) implements Action {}

    /** The system prompt, which goes beside a repository's own if that has one. */
    record Instruct(String label, String text) implements Action {}
}
