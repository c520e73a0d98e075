package garage.core.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.Text;
import garage.core.net.Http;
import garage.core.resource.CpuLimiter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Element;
import org.jsoup.nodes.Node;
import org.jsoup.nodes.TextNode;
import org.jsoup.select.NodeVisitor;
import org.jspecify.annotations.Nullable;

@About("Fetch an http or https URL: its first 512 KiB, with HTML reduced to text and links.")
record WebFetch(
        String url, @About("raw keeps the HTML") @Nullable Mode mode) implements Tool {
    private static final int MAX_BYTES = 512 * 1024;
    private static final int MAX_REDIRECTS = 8;
    private static final Duration LIMIT = Duration.ofSeconds(30);
    private static final Pattern CHARSET = Pattern.compile("(?i)charset=\"?([a-z][\\w.:-]*)");

    enum Mode {
        TEXT,
        RAW
    }

    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        var address = Http.url(url, "`url`");
        try {
            for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
                var page = bench.sandbox()
                        .http()
                        .fetch(
                                "GET",
                                address,
                                Map.of("Accept", "text/*, application/json, */*;q=0.5"),
                                List.of(),
                                MAX_BYTES,
                                LIMIT);
                if (page.status() / 100 != 3 || page.header("location").isEmpty()) {
                    String text = text(page, address);
                    return page.succeeded()
                            ? ToolOutput.of(text + (page.cut() ? "\n[Only the first 512 KiB were fetched.]" : ""))
                            : ToolOutput.error(address + " answered " + page.status() + "\n" + Text.head(text, 1000));
                }
                address = Http.redirect(address, page.header("location"));
            }
            return ToolOutput.error(url + " redirects more than " + MAX_REDIRECTS + " times");
        } catch (IOException e) {
            return ToolOutput.error(address.getHost() + " cannot be reached: " + e.getMessage());
        }
    }

    private String text(Http.Fetched page, URI address) {
        var named = CHARSET.matcher(page.header("content-type"));
        var charset = named.find() ? Charset.forName(named.group(1), UTF_8) : null;
        var detectedCharset = TextEncoding.detectCharset(page.body());
        if (charset == null && detectedCharset.isEmpty()) {
            throw GarageException.invalid(address + " is not text; download it with a command");
        }
        if (mode == Mode.RAW
                || !page.header("content-type").toLowerCase(Locale.ROOT).contains("html")) {
            return new String(page.body(), requireNonNullElse(charset, detectedCharset.orElse(UTF_8)));
        }
        return CpuLimiter.compute(() -> {
            try {
                var document = Jsoup.parse(
                        new ByteArrayInputStream(page.body()),
                        charset == null ? null : charset.name(),
                        address.toString());
                var prose = new Prose();
                document.select("script, style, noscript, template, svg").remove();
                document.traverse(prose);
                return prose.text.toString().strip();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    /** A line for each block, with the spacing of code kept. */
    private static final class Prose implements NodeVisitor {
        final StringBuilder text = new StringBuilder();
        private int preformatted;

        @Override
        public void head(Node node, int depth) {
            if (node instanceof TextNode words) {
                text.append(
                        preformatted > 0
                                ? words.getWholeText()
                                : atLineStart() ? words.text().stripLeading() : words.text());
            } else if (node instanceof Element element) {
                preformatted += element.nameIs("pre") ? 1 : 0;
                endLineAt(element);
            }
        }

        @Override
        public void tail(Node node, int depth) {
            if (node instanceof Element element) {
                preformatted -= element.nameIs("pre") ? 1 : 0;
                if (element.nameIs("a")
                        && !element.attr("href").startsWith("#")
                        && element.absUrl("href").startsWith("http")) {
                    text.append(" (").append(element.absUrl("href")).append(')');
                }
                endLineAt(element);
            }
        }

        private void endLineAt(Element element) {
            if ((element.isBlock() || element.nameIs("br")) && !atLineStart()) {
                text.append('\n');
            }
        }

        private boolean atLineStart() {
            return text.isEmpty() || text.charAt(text.length() - 1) == '\n';
        }
    }
}
