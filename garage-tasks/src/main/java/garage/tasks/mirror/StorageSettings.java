package garage.tasks.mirror;

import garage.core.GarageException;
import garage.core.JsonInput;
import garage.core.Secret;
import garage.core.store.SecretParts;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What the admin has set, with the empty string for unset. The components are the stored format. */
record StorageSettings(
        boolean enabled,
        String endpoint,
        String bucket,
        String prefix,
        String region,
        String accessKeyId,
        Secret secretAccessKey) {
    static final StorageSettings NONE = new StorageSettings(false, "", "", "", "", "", Secret.of(""));

    /** {@code has_secret} is read-only: it is accepted so that a client can send back what it read. */
    private static final List<String> FIELD_NAMES = List.of(
            "enabled", "endpoint", "bucket", "prefix", "region", "access_key_id", "secret_access_key", "has_secret");

    private static final int MAX_LENGTH = 512;
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.-]*");
    private static final Pattern TOKEN = Pattern.compile("\\p{Graph}+");
    private static final Pattern AWS_HOST =
            Pattern.compile("(?:^|[.-])([a-z]{2,4}(?:-gov)?-[a-z]+-\\d+)(?:\\.vpce)?\\.amazonaws\\.com(?:\\.cn)?$");

    StorageSettings {
        enabled = enabled && SecretParts.isWhole(secretAccessKey);
    }

    /** An omitted field keeps its value; null or the empty string clears it. */
    StorageSettings with(JsonNode body) {
        if (!body.isObject()) {
            throw GarageException.invalid("Expected a JSON object");
        }
        JsonInput.requireKnownFields(body, "", FIELD_NAMES);
        var patch = new Patch(body);
        var next = new StorageSettings(
                patch.flag("enabled", enabled),
                patch.text("endpoint", endpoint, StorageSettings::isUrl, "an http(s) URL with no user or query"),
                patch.text("bucket", bucket, NAME.asMatchPredicate(), "a bucket's name"),
                patch.text("prefix", prefix, StorageSettings::isPrefix, "a path with no empty, . or .. part"),
                patch.text("region", region, NAME.asMatchPredicate(), "a region's name, such as us-east-1"),
                patch.text("access_key_id", accessKeyId, TOKEN.asMatchPredicate(), "ASCII with no spaces"),
                Secret.of(patch.text(
                                "secret_access_key",
                                secretAccessKey.reveal(),
                                text -> !text.isBlank(),
                                "more than spaces"))
                        .resolveMask("secret_access_key", secretAccessKey));
        next.needs("endpoint", next.endpoint);
        next.needs("bucket", next.bucket);
        next.needs("access_key_id", next.accessKeyId);
        next.needs("secret_access_key", next.secretAccessKey.reveal());
        Patch.require(
                next.enabled == patch.flag("enabled", enabled),
                "secret_access_key",
                "given again: it was lost with master.key");
        return next;
    }

    StorageView view() {
        return new StorageView(
                enabled,
                orNull(endpoint),
                orNull(bucket),
                orNull(prefix),
                orNull(region),
                orNull(accessKeyId),
                !secretAccessKey.isEmpty() && SecretParts.isWhole(secretAccessKey));
    }

    URI url() {
        return URI.create(trimmed(endpoint));
    }

    String signingRegion() {
        var named = AWS_HOST.matcher(url().getHost());
        return !region.isEmpty() ? region : named.find() ? named.group(1) : "us-east-1";
    }

    /** What every key starts with. */
    String root() {
        return trimmed(prefix).isEmpty() ? "" : trimmed(prefix) + "/";
    }

    /** Where the objects go. What was pushed to one destination says nothing about another. */
    String destination() {
        return url() + " " + bucket + "/" + root();
    }

    private void needs(String field, String value) {
        if (enabled && value.isEmpty()) {
            throw GarageException.invalid("`" + field + "` is required while storage is enabled");
        }
    }

    private static boolean isUrl(String text) {
        try {
            var url = new URI(text);
            return text.matches("https?://[^@?#]+") && url.getHost() != null && url.getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static boolean isPrefix(String text) {
        return trimmed(text).isEmpty() || ObjectKeys.isPlain(trimmed(text));
    }

    private static String trimmed(String path) {
        return path.replaceAll("^/++|(?<!/)/++$", "");
    }

    private static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }

    private record Patch(JsonNode body) {
        boolean flag(String field, boolean kept) {
            var value = body.path(field);
            if (value.isMissingNode() || clears(value)) {
                return value.isMissingNode() && kept;
            }
            require(value.isBoolean(), field, "true or false");
            return value.booleanValue();
        }

        String text(String field, String kept, Predicate<String> valid, String expected) {
            var value = body.path(field);
            if (value.isMissingNode() || clears(value)) {
                return value.isMissingNode() ? kept : "";
            }
            require(value.isString(), field, "a string");
            require(value.stringValue().length() <= MAX_LENGTH, field, "at most " + MAX_LENGTH + " characters");
            require(valid.test(value.stringValue()), field, expected);
            return value.stringValue();
        }

        private static boolean clears(JsonNode value) {
            return value.isNull() || (value.isString() && value.stringValue().isEmpty());
        }

        private static void require(boolean met, String field, String expected) {
            GarageException.require(met, "`" + field + "` must be " + expected);
        }
    }
}
