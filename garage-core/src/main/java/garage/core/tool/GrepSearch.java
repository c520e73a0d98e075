package garage.core.tool;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.files.FileKind;
import garage.core.files.Handle;
import garage.core.files.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.nio.charset.Charset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Collects the output of one {@link Grep} call. For one thread. */
final class GrepSearch implements ProjectWalk.Visitor {
    /** A larger file is streamed, and only if git tracks it or the call names it. */
    private static final int MAX_BUFFERED_BYTES = 1 << 20;
    /** A longer line is searched in segments of about this length. */
    private static final int MAX_SEGMENT_CHARS = 1 << 20;

    private static final int CHUNK_BYTES = 64 * 1024;
    private static final int MAX_SHOWN_CHARS = 500;
    private static final int MAX_NAMED_SKIPPED_FILES = 10;

    private final LinePattern pattern;
    private final Deadline deadline;
    private final int maxMatches;
    private final int contextLineCount;
    private final StringBuilder output = new StringBuilder();
    private final List<String> skippedPaths = new ArrayList<>();
    private int matchCount;
    private int skippedCount;

    GrepSearch(LinePattern pattern, Deadline deadline, int maxMatches, int contextLineCount) {
        this.pattern = pattern;
        this.deadline = deadline;
        this.maxMatches = maxMatches;
        this.contextLineCount = contextLineCount;
    }

    @Override
    public boolean visit(Handle directory, Handle.Entry entry, String path, BooleanSupplier isTrackedOrNamed) {
        if (entry.kind() == FileKind.FILE) {
            searchFile(directory, entry.name(), path, isTrackedOrNamed);
        }
        return matchCount <= maxMatches;
    }

    String formatReport() {
        return (matchCount == 0 ? "No matches.\n" : output.toString())
                + (matchCount > maxMatches ? "[Stopped after " + maxMatches + " matches.]\n" : "")
                + (skippedCount == 0
                        ? ""
                        : "[Untracked files over 1 MiB are searched only when `path` names them. Skipped "
                                + skippedCount + ": " + String.join(", ", skippedPaths) + "]\n");
    }

    private void searchFile(Handle directory, Name name, String path, BooleanSupplier isTrackedOrNamed) {
        try (var file = directory.file(name)) {
            var stat = file.stat();
            if (stat.kind() != FileKind.FILE) {
                return;
            }
            boolean isLarge = stat.size() > MAX_BUFFERED_BYTES;
            byte[] bytes = file.read(isLarge ? TextEncoding.HEADER_BYTES : (int) stat.size());
            var charset = TextEncoding.detectCharset(bytes).orElse(null);
            if (charset == null) {
                return;
            }
            if (!isLarge) {
                String text = FileText.decode(bytes, charset);
                if (pattern.mayMatch(text)) {
                    new FileScanner(path).scanLines(FileText.hasCrEndings(text) ? text.replace('\r', '\n') : text);
                }
            } else if (isTrackedOrNamed.getAsBoolean()) {
                streamFile(concatenate(bytes, file), charset, path);
            } else if (++skippedCount <= MAX_NAMED_SKIPPED_FILES) {
                skippedPaths.add(path);
            }
        }
    }

    /** Returns a stream of {@code header}, which was read from {@code file}, and then of the rest of it. */
    private static InputStream concatenate(byte[] header, Handle file) {
        var remainder = new InputStream() {
            @Override
            public int read() {
                byte[] bytes = file.read(1);
                return bytes.length == 0 ? -1 : Byte.toUnsignedInt(bytes[0]);
            }

            @Override
            public int read(byte[] buffer, int offset, int length) {
                byte[] bytes = file.read(length);
                System.arraycopy(bytes, 0, buffer, offset, bytes.length);
                return bytes.length == 0 && length > 0 ? -1 : bytes.length;
            }
        };
        return new SequenceInputStream(new ByteArrayInputStream(header), remainder);
    }

    private void streamFile(InputStream content, Charset charset, String path) {
        var scanner = new FileScanner(path);
        var pending = new StringBuilder();
        var buffer = new char[CHUNK_BYTES];
        try (var reader = new InputStreamReader(content, charset)) {
            int count = reader.read(buffer);
            int start = count > 0 && buffer[0] == '\ufeff' ? 1 : 0;
            for (; count >= 0 && matchCount <= maxMatches; count = reader.read(buffer), start = 0) {
                deadline.check();
                int end = pending.append(buffer, start, count - start).lastIndexOf("\n") + 1;
                if (end > 0) {
                    scanner.scanLines(pending.substring(0, end));
                    pending.delete(0, end);
                } else if (pending.length() > MAX_SEGMENT_CHARS) {
                    scanner.scanSegment(pending.toString());
                    // The overlap finds a match that lies across the end of the segment.
                    pending.delete(0, pending.length() - MAX_SHOWN_CHARS);
                }
            }
            scanner.scanLines(pending.toString());
        } catch (IOException e) {
            throw GarageException.invalid(
                    "Cannot read " + path + ": " + e.getClass().getSimpleName());
        }
    }

    /** Returns the part of {@code line} around {@code matchIndex}, with an ellipsis at each end that was cut. */
    private static String extractExcerpt(String line, int matchIndex) {
        if (line.length() <= MAX_SHOWN_CHARS || matchIndex <= MAX_SHOWN_CHARS / 2) {
            return Text.head(line, MAX_SHOWN_CHARS);
        }
        return Text.head(Text.tail(line, line.length() - matchIndex + MAX_SHOWN_CHARS / 5), MAX_SHOWN_CHARS);
    }

    /** Numbers one file's lines, and keeps the context that a later match may need. */
    private final class FileScanner {
        private final String path;
        private final Deque<String> precedingLines = new ArrayDeque<>();
        private int lineNumber = 1;
        private int lastMatchedLineNumber = -1;
        private int remainingContextCount;

        FileScanner(String path) {
            this.path = path;
        }

        void scanLines(String text) {
            for (String line : new Lines(text)) {
                if (matchCount > maxMatches) {
                    return;
                }
                if (!scanSegment(line)) {
                    if (remainingContextCount > 0) {
                        remainingContextCount--;
                        appendLine('-', lineNumber, extractExcerpt(line, 0));
                    } else if (contextLineCount > 0) {
                        precedingLines.addLast(extractExcerpt(line, 0));
                        if (precedingLines.size() > contextLineCount) {
                            precedingLines.removeFirst();
                        }
                    }
                }
                lineNumber++;
            }
        }

        /** Searches all or part of the current line. Returns whether that line has matched. */
        boolean scanSegment(String segment) {
            int matchIndex = lastMatchedLineNumber == lineNumber ? -1 : pattern.findIndex(segment, deadline);
            if (matchIndex >= 0) {
                lastMatchedLineNumber = lineNumber;
                if (++matchCount <= maxMatches) {
                    while (!precedingLines.isEmpty()) {
                        appendLine('-', lineNumber - precedingLines.size(), precedingLines.removeFirst());
                    }
                    appendLine(':', lineNumber, extractExcerpt(segment, matchIndex));
                    remainingContextCount = contextLineCount;
                }
            }
            return lastMatchedLineNumber == lineNumber;
        }

        private void appendLine(char separator, int number, String text) {
            output.append(path).append(separator).append(number).append(separator);
            output.append(text).append('\n');
        }
    }
}
