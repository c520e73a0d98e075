package garage.server.box;

import static java.util.Objects.requireNonNull;

import garage.core.Countdown;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Secret;
import garage.core.Text;
import garage.core.Threads;
import garage.core.files.Folder;
import garage.core.files.StagedFile;
import garage.core.net.Http;
import garage.templates.box.Manifest;
import garage.templates.box.Policy;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Brings a prompt's files into the input mount, as far as the policy allows. None is held in memory.
 *
 * @param http confined already
 * @param maxBytes for each file
 */
record Inputs(Policy policy, Http http, Shelf shelf, Buckets buckets, long maxBytes) {
    private static final int MAX_REDIRECTS = 8;
    private static final Duration SILENCE = Duration.ofSeconds(30);
    private static final Duration MAX_TIME = Duration.ofMinutes(10);

    /** Returns their paths in the sandbox. If one fails, none is left. */
    List<String> fetch(Map<String, FileRef> files, Spool frame, Folder sandbox) {
        if (files.isEmpty()) {
            return List.of();
        }
        var folder = sandbox.mount(Manifest.INPUT)
                .orElseThrow(() -> GarageException.invalid("This box has no mount named input, so it takes no files"))
                .folder();
        var byPath = new LinkedHashMap<String, FileRef>();
        files.forEach((name, file) -> {
            if (byPath.put(confined(name, folder), file) != null) {
                throw refusal(name, "Another input has the same path");
            }
        });
        var written = new ArrayList<String>();
        byPath.forEach((path, file) -> {
            try (var staged = folder.stage(".")) {
                fetch(file, frame, staged);
                staged.commit(path, 0644);
                written.add(path);
            } catch (GarageException | IOException e) {
                written.forEach(folder::delete);
                throw refusal(path, String.valueOf(e.getMessage()));
            }
        });
        return written.stream().map(path -> folder.shown() + "/" + path).toList();
    }

    private static String confined(String name, Folder folder) {
        try {
            String path = folder.relative(name);
            if (!path.isEmpty()
                    && !name.startsWith("/")
                    && !name.endsWith("/")
                    && name.chars().noneMatch(Character::isISOControl)) {
                return path;
            }
        } catch (GarageException e) {
            // Refused below.
        }
        throw refusal(name, "Its name must be a file's relative path that stays inside " + folder.shown());
    }

    private void fetch(FileRef file, Spool frame, StagedFile staged) throws IOException {
        switch (file) {
            case FileRef.Inline inline -> {
                var sink = new Sink("inline", policy.using(Policy.Adapter.INLINE), staged);
                FrameReader.decode(frame, inline, sink);
                sink.finish();
            }
            case FileRef.Url url -> download(url, new Sink("url", policy.using(Policy.Adapter.URL), staged));
            // Glovebox's default policy does not list them, yet its boxes take their own outputs back.
            case FileRef.Server(var id) ->
                takeBack(
                        id,
                        new Sink(
                                "server",
                                (policy.equals(Policy.INPUTS) ? Policy.OUTPUTS : policy)
                                        .using(Policy.Adapter.LOCAL_SERVER),
                                staged));
            case FileRef.S3(var bucket, var key) -> {
                var rules = policy.using(Policy.Adapter.S3).stream()
                        .filter(rule -> bucket.equals(options(rule).bucket())
                                && key.startsWith(options(rule).root()))
                        .toList();
                var sink = new Sink("s3 from that bucket and prefix", rules, staged);
                buckets.named(options(rules.getFirst())).get(key, sink::admit, staged);
            }
            case FileRef.Other _ ->
                throw GarageException.invalid(
                        "Its `kind` must be inline, url, server or s3; there is no adapter for gcs");
        }
    }

    private void takeBack(String id, Sink sink) throws IOException {
        sink.admit(shelf.label(id)
                .filter(label -> !shelf.hasExpired(label))
                .orElseThrow(() -> GarageException.invalid("This box has no file with that id, or it has expired"))
                .size());
        try (var file = shelf.open(id);
                var in = Files.newInputStream(file.path())) {
            in.transferTo(sink);
        }
    }

    private void download(FileRef.Url file, Sink sink) throws IOException {
        var url = Http.url(file.url(), "`url`");
        var headers = Http.headers(file.headers() == null ? null : Secret.revealValues(file.headers()), "`headers`");
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            try (var response = http.send("GET", url, headers, List.of(), SILENCE)) {
                if (response.status() / 100 == 2) {
                    String length = response.header("Content-Length");
                    if (length.matches("\\d{1,18}")) {
                        sink.admit(Long.parseLong(length));
                    }
                    response.body().transferTo(sink);
                    sink.finish();
                    return;
                }
                if (response.status() / 100 != 3 || response.header("Location").isEmpty()) {
                    throw GarageException.invalid(url.getHost() + " answered " + response.status());
                }
                var next = Http.redirect(url, response.header("Location"));
                // They may hold a secret, which is for the origin that the client named.
                headers = Http.origin(next).equals(Http.origin(url)) ? headers : Map.of();
                url = next;
            } catch (IOException e) {
                throw GarageException.invalid("Cannot fetch it from " + url.getHost() + ": " + e.getMessage());
            }
        }
        throw GarageException.invalid("Its URL redirects more than " + MAX_REDIRECTS + " times");
    }

    private static Policy.Options options(Policy.Rule rule) {
        return requireNonNull(rule.use().options());
    }

    private static GarageException refusal(String name, String cause) {
        return GarageException.invalid("The input " + Json.text(Text.head(name, 200)) + " failed. " + cause);
    }

    /** Takes one file's bytes for as long as some rule may yet allow its size. */
    private final class Sink extends OutputStream {
        private final String kind;
        private final List<Policy.Rule> rules;
        private final StagedFile file;
        private final long most;
        private final Countdown time = new Countdown(MAX_TIME);
        private long size;

        Sink(String kind, List<Policy.Rule> rules, StagedFile file) {
            this.kind = kind;
            this.rules = rules;
            this.file = file;
            most = Math.min(
                    maxBytes,
                    rules.stream()
                            .mapToLong(Policy.Rule::most)
                            .max()
                            .orElseThrow(
                                    () -> GarageException.invalid("This box's inputs policy has no rule for " + kind)));
        }

        void admit(long bytes) {
            if (bytes > most) {
                throw GarageException.invalid("It has more than the " + most + " bytes that this box takes by " + kind);
            }
            if (rules.stream().noneMatch(rule -> rule.takes(bytes))) {
                throw GarageException.invalid("This box's inputs policy does not take " + bytes + " bytes by " + kind);
            }
        }

        void finish() {
            admit(size);
        }

        @Override
        public void write(int one) {
            write(new byte[] {(byte) one}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            size += length;
            if (size > most) {
                admit(size);
            }
            if (time.isOver()) {
                throw GarageException.invalid("It did not arrive within " + MAX_TIME.toMinutes() + " minutes");
            }
            file.write(ByteBuffer.wrap(bytes, offset, length));
            Threads.giveWay();
        }
    }
}
