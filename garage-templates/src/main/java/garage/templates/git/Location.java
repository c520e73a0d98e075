package garage.templates.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.net.Http;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where a repository is, and where its submodules may be. No refusal quotes a URL, which may hold a password. */
sealed interface Location {
    Pattern WEB = Pattern.compile("(?i)(https?://)(?:([^/?#]*)@)?([^/?#@]+)(/[^?#]*)?");
    Pattern SSH =
            Pattern.compile("(ssh://(?:\\w[\\w.+-]*@)?(\\w[\\w.-]*|\\[[\\p{XDigit}:]+])(?::\\d{1,5})?/)(\\P{Cntrl}+)");
    Pattern SCP = Pattern.compile("((?:\\w[\\w.+-]*@)?(\\w[\\w.-]*):(?!//)/?)([^-:/@\\p{Cntrl}][^@\\p{Cntrl}]*)");

    /** Without credentials. */
    String url();

    /** Where a URL that starts with {@code ./} or {@code ../} leads from here. */
    Location relative(String url) throws IOException;

    /** @param login {@code user:password} */
    record Web(URI uri, @Nullable String login) implements Location {
        @Override
        public String url() {
            return uri.toString();
        }

        @Override
        public Web relative(String url) {
            return new Web(at(follow(uri.getRawPath(), url)).uri, login);
        }

        private Web at(String path) {
            return web(uri.getScheme() + "://" + uri.getRawAuthority() + "/" + path);
        }

        @Override
        public String toString() {
            return url();
        }
    }

    /** @param server all that comes before the path */
    record Ssh(String server, String host, String path) implements Location {
        @Override
        public String url() {
            return server + path;
        }

        private int port() {
            return server.startsWith("ssh://") && server.matches(".*:\\d+/")
                    ? Integer.parseInt(server.substring(server.lastIndexOf(':') + 1, server.length() - 1))
                    : 22;
        }

        @Override
        public Location relative(String url) {
            return of(server + follow(path, url), true);
        }
    }

    record Local(Path path) implements Location {
        @Override
        public String url() {
            return path.toString();
        }

        /**
         * Only a sibling, or a work tree beneath this one's folder. A bare repository further down could be some
         * repository's content, with alternates that lead anywhere.
         */
        @Override
        public Local relative(String url) throws IOException {
            Path folder = requireNonNullElse(path.toRealPath().getParent(), path);
            Path named = path.toRealPath().resolve(url).normalize();
            Path target = Files.exists(named) ? named.toRealPath() : named;
            if (folder.equals(target.getParent())
                    || (target.startsWith(folder) && !target.equals(folder) && Files.exists(target.resolve(".git")))) {
                return new Local(target);
            }
            throw Failures.of("its URL is refused: a local submodule must lie beside or within its parent");
        }
    }

    static Location of(String text, boolean trusted) {
        String url = text.strip();
        if (isWeb(url)) {
            return web(url);
        }
        if (!trusted) {
            throw Failures.of(
                    "A repository's URL must be http or https; only the operator may name a local path or SSH");
        }
        var ssh = ssh(url);
        if (ssh != null) {
            return ssh;
        }
        String path = url.startsWith("file:///") ? decode(url.substring("file://".length())) : url;
        try {
            if (path.startsWith("/")) {
                return new Local(Path.of(path).normalize());
            }
        } catch (InvalidPathException e) {
            // Refused below.
        }
        throw Failures.of("A repository's URL must be http, https, SSH (with no password), file or an absolute path");
    }

    /** Where a URL in this repository's {@code .gitmodules} leads. */
    default Location submodule(String url) throws IOException {
        if (url.startsWith("./") || url.startsWith("../")) {
            return relative(url);
        }
        if (isWeb(url)) {
            return web(url);
        }
        var ssh = ssh(url);
        if (ssh == null) {
            throw Failures.of("its URL is refused: it must be relative, http or https");
        }
        return switch (this) {
            case Web parent
            when ssh.host.equalsIgnoreCase(parent.uri.getHost()) -> new Web(parent.at(ssh.path).uri, parent.login);
            case Ssh parent when ssh.host.equalsIgnoreCase(parent.host) && ssh.port() == parent.port() -> ssh;
            default -> throw Failures.of("its URL is refused: SSH is allowed only on its parent's host");
        };
    }

    static Web web(String url) {
        var parts = WEB.matcher(url);
        try {
            if (parts.matches()) {
                String path = requireNonNullElse(parts.group(4), "")
                        .replace(" ", "%20")
                        .replaceFirst("(?<!/)/++$", "");
                var uri = Http.url((parts.group(1) + parts.group(3)).toLowerCase(Locale.ROOT) + path, "url");
                String login = parts.group(2);
                return new Web(
                        URI.create(uri.toASCIIString()),
                        login == null || login.isEmpty() ? null : decode(login.contains(":") ? login : login + ":"));
            }
        } catch (GarageException e) {
            // Refused below, with this package's code.
        }
        throw Failures.of("A repository's URL must be a valid http or https URL, with no query or fragment");
    }

    private static boolean isWeb(String url) {
        return url.regionMatches(true, 0, "http:", 0, 5) || url.regionMatches(true, 0, "https:", 0, 6);
    }

    private static @Nullable Ssh ssh(String url) {
        var parts = (url.startsWith("ssh:") ? SSH : SCP).matcher(url);
        return parts.matches() && !url.startsWith("file:")
                ? new Ssh(parts.group(1), parts.group(2), parts.group(3))
                : null;
    }

    private static String follow(String path, String relative) {
        var segments = new ArrayList<String>();
        for (String segment : (path + "/" + relative).split("/", -1)) {
            if (segment.equals("..")) {
                if (segments.isEmpty()) {
                    throw Failures.of("its URL is refused: it climbs above its parent's host");
                }
                segments.removeLast();
            } else if (!segment.isEmpty() && !segment.equals(".")) {
                segments.add(segment);
            }
        }
        return String.join("/", segments);
    }

    /** As git does, leaves alone a plus, and a percent sign that starts no escape. */
    private static String decode(String text) {
        return URLDecoder.decode(text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }
}
