package garage.tasks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;

/** Whether a file's bytes are those of the format that its name claims. */
final class FileSignature {
    private FileSignature() {}

    /** An empty file fits nothing, and any other fits an extension that is not known here. */
    static boolean fits(String extension, Path file) {
        String start;
        String end;
        try (var open = new RandomAccessFile(file.toFile(), "r")) {
            start = read(open, 0, 1024);
            end = read(open, Math.max(0, open.length() - 2048), 2048);
        } catch (IOException e) {
            return false;
        }
        return switch (extension) {
            case "pdf" -> start.contains("%PDF-") && end.contains("%%EOF");
            case "docx", "pptx", "xlsx", "odt", "odp", "ods", "epub", "zip" -> start.startsWith("PK\3\4");
            case "png" -> start.startsWith("\u0089PNG");
            case "jpg", "jpeg" -> start.startsWith("\u00ff\u00d8\u00ff");
            case "gif" -> start.startsWith("GIF8");
            case "webp" -> start.startsWith("RIFF") && start.startsWith("WEBP", 8);
            case "mp4", "mov", "m4a" -> start.startsWith("ftyp", 4);
            case "webm", "mkv" -> start.startsWith("\u001aE\u00df\u00a3");
            default -> !start.isEmpty();
        };
    }

    private static String read(RandomAccessFile file, long from, int most) throws IOException {
        var bytes = new byte[(int) Math.min(most, file.length() - from)];
        file.seek(from);
        file.readFully(bytes);
        return new String(bytes, ISO_8859_1);
    }
}
