package garage.core.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.GarageException;
import garage.core.files.FileKind;
import garage.core.files.Folder;
import garage.core.permission.Clearance;
import garage.core.resource.CpuLimiter;
import java.util.Arrays;
import java.util.regex.Pattern;

@About(
        "Create a UTF-8 text file, making directories as needed, or replace all of one, keeping its encoding and line endings. To change part of a file use edit.")
record Write(String path, String content) implements Tool {
    private static final Pattern BINARY = Pattern.compile(
            "(?i)\\.(docx?|xlsx?|pptx?|od[tsp]|epub|pdf|png|jpe?g|gif|webp|bmp|ico|tiff?"
                    + "|[ot]tf|woff2?|mp[34]|m4a|wav|ogg|flac|mov|avi|mkv|webm|zip|t?gz|tar|bz2|xz|7z|rar|jar|exe|dll|so|dylib|class|wasm|db|sqlite3?)$");

    @Override
    public Clearance clearance(Folder workspace) {
        return BINARY.matcher(path).find()
                ? new Clearance.Blocked(
                        "write makes text, and " + path + " names a binary format. Make it with a program.")
                : Clearance.gated("write", workspace.relative(path), null);
    }

    @Override
    public ToolOutput run(Workbench bench) {
        var files = bench.files();
        byte[] utf8 = content.getBytes(UTF_8);
        boolean replacesContent = files.stat(path)
                .filter(stat -> stat.kind() == FileKind.FILE && stat.size() > 0)
                .isPresent();
        byte[] bytes = replacesContent ? CpuLimiter.compute(() -> encodeLikeExisting(bench)) : utf8;
        files.write(path, bytes, null);
        return ToolOutput.of("Wrote " + bytes.length + " bytes to " + path
                + (Arrays.equals(bytes, utf8) ? "" : ", keeping its encoding and line endings"));
    }

    private byte[] encodeLikeExisting(Workbench bench) {
        try (var rewrite = new Rewrite(bench.files())) {
            var existing = rewrite.load(path);
            existing.checkEncodable(path, content);
            if (content.contains("***")) {
                checkHasNoSecret(bench, FileText.decode(FileText.bytes(existing.raw())));
            }
            String raw = FileText.raw(content);
            if (existing.raw().startsWith(FileText.BOM) && !raw.startsWith(FileText.BOM)) {
                raw = FileText.BOM + raw;
            }
            return existing.withRaw(existing.raw().contains("\n") ? LineEndings.copy(existing.raw(), raw) : raw)
                    .toBytes();
        }
    }

    /** The model has read such a file masked, so writing it back would replace the secret with the mask. */
    private void checkHasNoSecret(Workbench bench, String existingText) {
        if (!bench.maskSecrets(existingText).equals(existingText)) {
            throw GarageException.invalid("Nothing was changed: " + path + " holds a secret that is shown as ***, and"
                    + " `content` would overwrite it with those characters. Use edit on the other lines.");
        }
    }
}
