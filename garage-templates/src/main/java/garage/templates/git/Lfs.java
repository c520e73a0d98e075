package garage.templates.git;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.toMap;

import garage.core.Ids;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.net.Http;
import garage.templates.git.Checkout.LfsFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.Config;
import org.jspecify.annotations.Nullable;

/** Fills in one repository's LFS files, from its batch API or from a local repository's own store. */
final class Lfs {
    private static final int BATCH = 100;
    private static final int MAX_REPLY = 2 << 20;
    private static final String MEDIA_TYPE = "application/vnd.git-lfs+json";

    /**
     * Without git-lfs, git would call every LFS file modified, and commit it whole. This gives it the pointer for as long
     * as the content matches. Where git-lfs is set up, its {@code process} filter takes precedence.
     */
    private static final String CLEAN_FILTER = "t=$(mktemp) && trap 'rm -f \"$t\"' EXIT && cat >\"$t\""
            + " && if git cat-file blob :0:%f 2>/dev/null | grep -q \"^oid sha256:$(sha256sum <\"$t\" | cut -c1-64)\";"
            + " then git cat-file blob :0:%f; else cat \"$t\"; fi";

    record Batch(String operation, List<String> transfers, List<LfsPointer> objects) {}

    record Reply(List<Item> objects) {}

    record Item(
            String oid, @Nullable Actions actions, @Nullable Problem error) {}

    record Actions(@Nullable Download download) {}

    record Download(String href, @Nullable Map<String, String> header) {}

    record Problem(@Nullable String message) {}

    private interface Content {
        InputStream open(LfsFile file) throws IOException;
    }

    private final Location location;
    private final Requests requests;

    Lfs(Location repository, Config lfsconfig, Requests requests) {
        String url = lfsconfig.getString("lfs", null, "url");
        if (url != null && !url.matches("(?is)https?://.*")) {
            throw Failures.of("the LFS server that .lfsconfig names is not http or https");
        }
        if (url != null) {
            location = Location.web(url);
        } else if (repository instanceof Location.Web web) {
            boolean whole = web.url().endsWith(".git") || web.uri().getPath().isEmpty();
            location = Location.web(web.url() + (whole ? "" : ".git") + "/info/lfs");
        } else {
            location = repository;
        }
        this.requests = requests.knowing(location);
    }

    static void configure(Config config) {
        config.setString("filter", "lfs", "clean", CLEAN_FILTER);
    }

    void fill(List<LfsFile> files) throws IOException {
        switch (location) {
            case Location.Web server -> {
                for (int from = 0; from < files.size(); from += BATCH) {
                    var batch = files.subList(from, Math.min(from + BATCH, files.size()));
                    var items = ask(server, batch);
                    fill(batch, file -> download(items.get(file.pointer().oid())));
                }
            }
            case Location.Local local -> {
                try (var source = LocalUpstream.open(local)) {
                    Path store = source.getCommonDirectory().toPath().resolve("lfs/objects");
                    fill(files, file -> stored(store, file.pointer().oid()));
                }
            }
            case Location.Ssh _ ->
                throw Failures.of("it has LFS files, such as "
                        + files.getFirst().path() + ", which cannot be fetched over SSH; use its https URL");
        }
    }

    private void fill(List<LfsFile> files, Content content) {
        for (var file : files) {
            if (file.pointer().size() == 0) {
                continue;
            }
            try (var in = content.open(file);
                    var out = Files.newOutputStream(file.file(), WRITE, NOFOLLOW_LINKS)) {
                copy(in, out, file.pointer());
            } catch (IOException | RuntimeException e) {
                throw Failures.of("LFS file " + file.path() + ": " + Failures.reason(e));
            }
        }
    }

    /** The pointer's size has been paid for, and no more is written. */
    private void copy(InputStream in, OutputStream out, LfsPointer pointer) throws IOException {
        var digest = Ids.digester("SHA-256");
        var buffer = new byte[64 << 10];
        long left = pointer.size();
        for (int count; (count = in.read(buffer)) >= 0 && (left -= count) >= 0; ) {
            requests.budget().check();
            digest.update(buffer, 0, count);
            out.write(buffer, 0, count);
        }
        if (left != 0 || !HexFormat.of().formatHex(digest.digest()).equals(pointer.oid())) {
            throw Failures.of("its content does not match its pointer's size and SHA-256");
        }
    }

    private Map<String, Item> ask(Location.Web server, List<LfsFile> files) throws IOException {
        var batch = new Batch(
                "download",
                List.of("basic"),
                files.stream().map(LfsFile::pointer).distinct().toList());
        byte[] body;
        try (var exchange = requests.send(
                "its LFS server",
                URI.create(server.url() + "/objects/batch"),
                Map.of("Accept", MEDIA_TYPE, "Content-Type", MEDIA_TYPE),
                Map.of(),
                List.of(Json.bytes(batch)))) {
            body = exchange.readNBytes(MAX_REPLY);
        }
        try {
            return JsonInput.read(body, Reply.class).objects().stream()
                    .collect(toMap(Item::oid, item -> item, (first, _) -> first));
        } catch (RuntimeException e) {
            throw Failures.of("its LFS server's reply is malformed");
        }
    }

    private InputStream download(@Nullable Item item) throws IOException {
        var download =
                item == null || item.actions() == null ? null : item.actions().download();
        if (download == null) {
            String why =
                    item == null || item.error() == null ? null : item.error().message();
            throw Failures.of("the server does not offer it" + (why == null ? "" : " (" + why + ")"));
        }
        return requests.send(
                "its content",
                Http.url(download.href(), "its download link"),
                Map.of(),
                Http.headers(download.header(), "its download headers"),
                List.of());
    }

    private static InputStream stored(Path store, String oid) throws IOException {
        Path file = store.resolve(oid.substring(0, 2), oid.substring(2, 4), oid);
        if (!Files.isRegularFile(file)) {
            throw Failures.of("it was not found in the repository's LFS store; run git lfs fetch there");
        }
        return Files.newInputStream(file);
    }
}
