package garage.server.box;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import garage.core.GarageException;
import garage.core.net.Http;
import garage.tasks.mirror.Bucket;
import garage.templates.box.Manifest;
import garage.templates.box.Policy;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The buckets that a box's policies name, and no others. */
final class Buckets implements AutoCloseable {
    private final Map<String, Bucket> byName = new HashMap<>();

    /** Refuses if a rule needs one and the environment has no keys for it. */
    Buckets(Manifest.Policies policies, Map<String, String> environment) {
        Stream.of(policies.outputs(), policies.inputs())
                .flatMap(policy -> policy.using(Policy.Adapter.S3).stream())
                .map(rule -> requireNonNull(rule.use().options()))
                .forEach(options -> byName.computeIfAbsent(
                        requireNonNull(options.bucket()), name -> open(name, options.region(), environment)));
    }

    Bucket named(Policy.Options options) {
        return requireNonNull(byName.get(options.bucket()));
    }

    @Override
    public void close() {
        byName.values().forEach(Bucket::close);
    }

    private static Bucket open(String name, @Nullable String ownRegion, Map<String, String> environment) {
        String id = environment.get("AWS_ACCESS_KEY_ID");
        String secret = environment.get("AWS_SECRET_ACCESS_KEY");
        if (id == null || secret == null) {
            throw GarageException.invalid(
                    "The storage policy uses s3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
        }
        if (environment.containsKey("AWS_SESSION_TOKEN")) {
            throw GarageException.invalid("AWS_SESSION_TOKEN is set, but s3 works only with keys that do not expire");
        }
        String region = requireNonNullElse(ownRegion, environment.getOrDefault("AWS_REGION", "us-east-1"));
        String endpoint = environment.getOrDefault(
                "AWS_ENDPOINT_URL_S3",
                environment.getOrDefault("AWS_ENDPOINT_URL", "https://s3." + region + ".amazonaws.com"));
        return new Bucket(Http.url(endpoint, "AWS_ENDPOINT_URL_S3"), name, region, id, secret);
    }
}
