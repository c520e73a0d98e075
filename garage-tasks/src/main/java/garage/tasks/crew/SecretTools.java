package garage.tasks.crew;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.ErrorCode.FORBIDDEN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Redactor;
import garage.core.Text;
import garage.core.files.Folder;
import garage.core.net.Http;
import garage.core.permission.Clearance;
import garage.core.permission.Question;
import garage.core.store.Cipher;
import garage.core.tool.About;
import garage.core.tool.Tool;
import garage.core.tool.ToolOutput;
import garage.core.tool.Toolbox;
import garage.core.tool.Workbench;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How an agent asks for a secret, and has one sent. */
record SecretTools(Secrets secrets, String agentId) {
    @JsonInclude(NON_NULL)
    private record Shown(
            String question,
            String label,
            String connector,
            String field,
            @Nullable String origin,
            @Nullable String description) {}

    @About("Ask the user for a token or password. You never see it; call_api can send it.")
    record Request(
            String label,
            @About("The service, such as github") String connector,
            @About("Such as token") String field,

            @About("The only site that it may go to, such as https://api.github.com") @Nullable
            String origin,

            @Nullable String description)
            implements Tool {
        Request {
            if (!connector.matches("[\\w.-]{1,64}") || !field.matches("[\\w-]{1,64}")) {
                throw GarageException.invalid("`connector` and `field` must each be 1 to 64 letters, digits, - and _");
            }
        }

        @Override
        public boolean canResume() {
            return true;
        }

        @Override
        public ToolOutput run(Workbench bench) throws InterruptedException {
            String site = origin == null ? null : Http.origin(Http.url(origin, "`origin`"));
            String asked = Text.required("label", label, 200);
            bench.ask(new Question(
                    Question.Renderer.SECRET,
                    Json.tree(new Shown(
                            asked + (site == null ? "" : " (to be sent only to " + site + ")"),
                            asked,
                            connector,
                            field,
                            site,
                            Text.optional("description", description, 4000)))));
            return ToolOutput.of("It was given."
                    + (site == null ? "" : " Write {{" + connector + "." + field + "}} in a header of call_api."));
        }
    }

    @About("Make an HTTP request whose headers hold secrets, written {{connector.field}}.")
    record Call(
            String url,
            @Nullable String method,
            List<Header> headers,
            @Nullable String body) {}

    record Header(String name, String value) {}

    private record Calling(Call call, List<Secrets.Kept> held, Cipher cipher) implements Tool {
        private static final Pattern PLACE = Pattern.compile("\\{\\{([\\w.-]+)}}");

        @Override
        public Clearance clearance(Folder workspace) {
            return Clearance.gated("call_api", method() + " " + call.url(), null);
        }

        @Override
        public ToolOutput run(Workbench bench) {
            var url = Http.url(call.url(), "`url`");
            var redactor = new Redactor();
            held.forEach(kept -> cipher.tryOpen(kept.sealed(), String.class).ifPresent(redactor::add));
            var headers = new HashMap<String, String>();
            for (var header : call.headers()) {
                if (header.name()
                        .matches("(?i)host|accept-encoding|range")) { // Each would get a reply past the redactor.
                    throw GarageException.invalid("`headers` may not set " + header.name());
                }
                headers.put(
                        header.name(),
                        PLACE.matcher(header.value())
                                .replaceAll(place -> Matcher.quoteReplacement(value(place.group(1), url))));
            }
            try {
                var reply = bench.sandbox()
                        .http()
                        .fetch(
                                method(),
                                url,
                                Http.headers(headers, "`headers`"),
                                call.body() == null
                                        ? List.of()
                                        : List.of(call.body().getBytes(UTF_8)),
                                512 * 1024,
                                Duration.ofSeconds(30));
                String text = Text.head(redactor.scrub(new String(reply.body(), UTF_8)), 100_000);
                return new ToolOutput(reply.status() + "\n" + text, !reply.succeeded(), List.of());
            } catch (IOException e) {
                return ToolOutput.error(
                        url.getHost() + " cannot be reached: " + redactor.scrub(String.valueOf(e.getMessage())));
            }
        }

        private String method() {
            String method = requireNonNullElse(call.method(), "GET").toUpperCase(Locale.ROOT);
            if (!method.matches("GET|POST|PUT|PATCH|DELETE")) {
                throw GarageException.invalid("`method` must be one of GET, POST, PUT, PATCH, DELETE");
            }
            return method;
        }

        private String value(String name, URI url) {
            return held.stream()
                    .filter(kept -> kept.entry().name().equals(name)
                            && Http.origin(url).equals(kept.entry().origin()))
                    .findFirst()
                    .flatMap(kept -> cipher.tryOpen(kept.sealed(), String.class))
                    .orElseThrow(
                            () -> new GarageException(FORBIDDEN, "You hold no " + name + " for " + Http.origin(url)));
        }
    }

    Toolbox addedTo(Toolbox tools) {
        return tools.with("request_secret", Request.class, request -> request)
                .with("call_api", Call.class, call -> new Calling(call, secrets.heldBy(agentId), secrets.cipher()));
    }
}
