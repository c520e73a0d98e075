package garage.core.net;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The proxy that the operator's environment names, as curl reads it. */
record ProxySettings(@Nullable URI http, @Nullable URI https, List<String> exempt) {
    static ProxySettings of(Map<String, String> environment) {
        return new ProxySettings(
                proxy(environment, "HTTP_PROXY"),
                proxy(environment, "HTTPS_PROXY"),
                Pattern.compile("[,\\s]+")
                        .splitAsStream(variable(environment, "NO_PROXY").toLowerCase(Locale.ROOT))
                        .filter(entry -> !entry.isEmpty())
                        .map(entry -> entry.replaceFirst("^\\*?\\.", ""))
                        .toList());
    }

    @Nullable
    URI proxyFor(String scheme, String hostName) {
        String host = hostName.toLowerCase(Locale.ROOT);
        boolean direct = host.equals("localhost")
                || host.equals("127.0.0.1")
                || exempt.stream()
                        .anyMatch(entry -> entry.equals("*") || host.equals(entry) || host.endsWith("." + entry));
        return direct ? null : scheme.equals("https") ? https : http;
    }

    private static @Nullable URI proxy(Map<String, String> environment, String name) {
        String value = variable(environment, name);
        return value.isEmpty() ? null : Http.url(value.contains("://") ? value : "http://" + value, name);
    }

    private static String variable(Map<String, String> environment, String name) {
        return environment
                .getOrDefault(name.toLowerCase(Locale.ROOT), environment.getOrDefault(name, ""))
                .strip();
    }
}
