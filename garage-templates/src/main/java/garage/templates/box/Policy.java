package garage.templates.box;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;
import static garage.core.GarageException.require;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** Which ways a box's files may travel, by their size. Its JSON is Glovebox's. */
public record Policy(List<Rule> rules) {
    public static final Policy INPUTS =
            new Policy(List.of(Rule.of(Adapter.URL, null, null), Rule.of(Adapter.INLINE, null, null)));
    public static final Policy OUTPUTS = new Policy(List.of(Rule.inlineBelow("1MB"), Rule.server(Options.USUAL_TTL)));

    public enum Adapter {
        INLINE,
        URL,
        LOCAL_SERVER,
        S3;

        @JsonCreator
        static Adapter read(String name) {
            return Stream.of(values())
                    .filter(adapter -> adapter.toString().equals(name))
                    .findFirst()
                    .orElseThrow(() -> GarageException.invalid(
                            "The adapters are inline, url, localServer and s3, not " + Json.text(Text.head(name, 40))));
        }

        @JsonValue
        @Override
        public String toString() {
            return this == LOCAL_SERVER ? "localServer" : Json.name(this);
        }
    }

    @JsonInclude(NON_NULL)
    public record Options(
            @Nullable String ttl,
            @Nullable String bucket,
            @Nullable String region,
            @Nullable String prefix) {
        static final String USUAL_TTL = "1h";

        public Options {
            if (ttl != null) {
                Quantities.duration(ttl, "ttl");
            }
            require(bucket == null || bucket.matches("[A-Za-z0-9][\\w.-]{0,254}"), "`bucket` must be a bucket's name");
            require(region == null || region.matches("[a-z0-9-]{1,40}"), "`region` must be a name such as us-east-1");
            require(
                    prefix == null
                            || (prefix.length() <= 500
                                    && !("/" + prefix + "/").matches("(?s).*(/\\.\\.?/|[^/]//+[^/]|\\p{Cntrl}).*")),
                    "`prefix` must be a path of at most 500 characters, with no empty, . or .. part");
        }

        /** What every key starts with. */
        public String root() {
            String trimmed = requireNonNullElse(prefix, "").replaceAll("^/++|(?<!/)/++$", "");
            return trimmed.isEmpty() ? "" : trimmed + "/";
        }
    }

    @JsonInclude(NON_NULL)
    public record Use(Adapter adapter, @Nullable Options options) {
        public Use {
            var given = requireNonNullElse(options, new Options(null, null, null, null));
            require(adapter == Adapter.LOCAL_SERVER || given.ttl() == null, "`options.ttl` is for localServer only");
            require(adapter != Adapter.S3 || given.bucket() != null, "`options.bucket` is required for s3");
            require(
                    adapter == Adapter.S3
                            || (given.bucket() == null && given.region() == null && given.prefix() == null),
                    "`options` may have a bucket, a region and a prefix for s3 only");
        }

        public Duration ttl() {
            return Quantities.duration(
                    requireNonNullElse(options == null ? null : options.ttl(), Options.USUAL_TTL), "ttl");
        }
    }

    /** Both bounds are strict. */
    @JsonInclude(JsonInclude.Include.NON_DEFAULT)
    public record When(
            @Nullable String sizeAbove,
            @Nullable String sizeBelow,
            @Nullable Boolean always,
            @JsonProperty("default") @Nullable Boolean fallback) {
        public When {
            always = Boolean.TRUE.equals(always) ? true : null;
            fallback = Boolean.TRUE.equals(fallback) ? true : null;
            long most = below(sizeBelow);
            require(
                    sizeAbove == null || above(sizeAbove) + 1 < most,
                    "No size is above `sizeAbove` and below `sizeBelow`");
        }

        private static long above(@Nullable String size) {
            return size == null ? -1 : Quantities.size(size, "sizeAbove");
        }

        private static long below(@Nullable String size) {
            return size == null ? Long.MAX_VALUE : Quantities.size(size, "sizeBelow");
        }
    }

    /** @param when without one, inline and localServer are a default, and the others always match */
    public record Rule(Use use, @Nullable When when) {
        public Rule {
            if (when == null || when.equals(new When(null, null, null, null))) {
                boolean remote = use.adapter() == Adapter.S3 || use.adapter() == Adapter.URL;
                when = new When(null, null, remote, !remote);
            }
        }

        static Rule of(Adapter adapter, @Nullable Options options, @Nullable When when) {
            return new Rule(new Use(adapter, options), when);
        }

        static Rule inlineBelow(String size) {
            return of(Adapter.INLINE, null, new When(null, size, null, null));
        }

        static Rule server(String ttl) {
            return of(Adapter.LOCAL_SERVER, new Options(ttl, null, null, null), null);
        }

        /** The largest size that it takes. */
        public long most() {
            return takesAll() ? Long.MAX_VALUE : When.below(requireNonNull(when).sizeBelow()) - 1;
        }

        public boolean takes(long size) {
            return takesAll() || (size > When.above(requireNonNull(when).sizeAbove()) && size <= most());
        }

        private boolean takesAll() {
            return isDefault() || requireNonNull(when).always() != null;
        }

        private boolean isDefault() {
            return requireNonNull(when).fallback() != null;
        }
    }

    /** What one prompt asks for its outputs. */
    @JsonNaming(SnakeCaseStrategy.class)
    public record Wish(
            @Nullable Options s3,
            @Nullable String inlineBelow,
            @Nullable String serverTtl) {
        public Wish {
            if (inlineBelow != null) {
                Quantities.size(inlineBelow, "inline_below");
            }
            if (serverTtl != null) {
                Quantities.duration(serverTtl, "server_ttl");
            }
        }
    }

    public List<Rule> using(Adapter adapter) {
        return rules.stream().filter(rule -> rule.use().adapter() == adapter).toList();
    }

    /** The first rule that takes the size, where a default counts only if no other does. */
    public Optional<Use> choose(long size, Predicate<Adapter> usable) {
        return rules.stream()
                .filter(rule -> usable.test(rule.use().adapter()) && rule.takes(size))
                .sorted(Comparator.comparing(Rule::isDefault))
                .findFirst()
                .map(Rule::use);
    }

    /** The wish's rules go in front. It can name only a place that a rule here has, or one beneath it. */
    public Policy with(Wish wish) {
        var all = new ArrayList<Rule>();
        if (wish.s3() != null) {
            all.add(Rule.of(Adapter.S3, granted(wish.s3()), null));
        }
        if (wish.inlineBelow() != null) {
            all.add(Rule.inlineBelow(wish.inlineBelow()));
        }
        if (wish.serverTtl() != null) {
            all.add(Rule.server(wish.serverTtl()));
        }
        all.addAll(rules);
        return new Policy(all);
    }

    void requireFitForOutputs() {
        require(using(Adapter.URL).isEmpty(), "`outputs` cannot use the url adapter, which only fetches");
        require(
                rules.stream().anyMatch(Rule::takesAll),
                "`outputs` needs a rule with `always` or `default`, so that every size has a way out");
    }

    private Options granted(Options asked) {
        return using(Adapter.S3).stream()
                .map(rule -> requireNonNull(rule.use().options()))
                .filter(own -> Objects.equals(own.bucket(), asked.bucket())
                        && (asked.region() == null
                                || own.region() == null
                                || asked.region().equals(own.region()))
                        && (asked.prefix() == null || asked.root().startsWith(own.root())))
                .findFirst()
                .map(own -> new Options(
                        null, own.bucket(), own.region(), asked.prefix() == null ? own.prefix() : asked.prefix()))
                .orElseThrow(
                        () -> GarageException.invalid(
                                "`outputs_policy.s3` must name the bucket of one of this box's output rules, in its region and beneath its prefix"));
    }
}
