package garage.core.model;

import garage.core.Json;
import garage.core.model.ModelException.Recovery;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Converts a provider's error response into a {@link ModelException} with the recovery that applies to it. */
final class ErrorClassifier {
    private static final String IMAGE_CODE = "(\\w+_)?image(_\\w+)?";
    private static final String POLICY_CODE = "\\w+_policy(_violation)?|content_filter";
    private static final Pattern QUOTA = Pattern.compile("(?i)insufficient.(quota|balance)|credit balance|usage.limit");
    private static final Pattern DAILY_LIMIT = Pattern.compile("(?i)per.?day|daily");
    private static final Pattern IMAGES = Pattern.compile("(?i)image|\\bvision|multi-?modal"
            + "|content\\W{0,3}(must|should) be a( valid)? string|content(\\[\\d+])?\\.type (is invalid|type error)");
    /** llama.cpp reports this with status 500. */
    private static final Pattern IMAGES_UNSUPPORTED = Pattern.compile("(?i)image input is not supported");

    private static final Pattern OVERFLOW = Pattern.compile(
            "(?i)context.(length|window|size|limit)"
                    + "|(prompt|input|conversation) (is )?too long|prompt exceeds max|maximum (prompt|model|input) length"
                    + "|(input|prompt) token(s| count).{0,40}exceed|model.{0,3} token limit|reduce the length of the messages|range of input length");
    private static final Pattern SIGNATURE = Pattern.compile(
            "(?i)signature.{0,40}thinking|thinking.{0,80}(signature|cannot be modified)|thought.signature|encrypted.content");
    private static final Pattern RESPONSES_REQUIRED = Pattern.compile("(?i)(use|only supported in) /?v1/responses");
    /** The wordings of OpenAI, Anthropic and Groq. */
    private static final Pattern OUTPUT_LIMIT = Pattern.compile("(?i)max_(?:completion_|output_)?tokens"
            + "(?: is too large.{0,60}at most |: \\d{1,9} > |` must be less than or equal to `)([1-9]\\d{0,8})");

    private record Classification(Failure.Kind kind, Recovery recovery, String hint) {}

    private ErrorClassifier() {}

    /** For an error under status 200, whose own status has to be inferred from its codes. */
    static ModelException classifyStreamError(JsonNode error) {
        return classifyResponse(200, Json.text(Json.object().set("error", error)), null, true);
    }

    static ModelException classifyResponse(int status, String body, @Nullable Duration headerDelay) {
        return classifyResponse(status, body, headerDelay, status == 200 && body.contains("\"error\""));
    }

    private static ModelException classifyResponse(
            int httpStatus, String body, @Nullable Duration headerDelay, boolean isStatusInferred) {
        var error = ErrorBody.parse(body);
        int status = isStatusInferred ? inferStatus(error) : httpStatus;
        var classification = classify(status, error);
        var delay = headerDelay != null ? headerDelay : error.retryDelay();
        return new ModelException(
                new Failure(
                        classification.kind(),
                        "The model provider answered " + status,
                        error.message(),
                        classification.hint(),
                        delay == null ? null : delay.plusMillis(999).toSeconds()),
                classification.recovery(),
                delay);
    }

    private static int inferStatus(ErrorBody error) {
        for (String code : error.codes()) {
            if (code.matches("[45]\\d\\d")) {
                return Integer.parseInt(code);
            }
        }
        if (error.hasCode(".*(rate_limit|quota).*|RESOURCE_EXHAUSTED")) {
            return 429;
        }
        if (error.hasCode(".*(authentication|permission).*")) {
            return 401;
        }
        return error.hasCode(".*(invalid_|context_length).*|not_found_error|request_too_large|data_residency_mismatch|"
                        + IMAGE_CODE + "|" + POLICY_CODE)
                ? 400
                : 500;
    }

    /** Codes are checked first: they are exact, while a message may quote the request. */
    private static Classification classify(int status, ErrorBody error) {
        String text = error.diagnostics();
        var rejectedImage = new Classification(
                Failure.Kind.MODALITY,
                new Recovery.DropImages(),
                "The model rejected the request's content or size, even without images. Try another model.");
        if (error.hasFailedGeneration() || error.hasCode("tool_use_failed")) {
            return new Classification(
                    Failure.Kind.UPSTREAM, new Recovery.Regenerate(), ModelException.MALFORMED_CALL_HINT);
        }
        if (error.hasCode(IMAGE_CODE) || IMAGES_UNSUPPORTED.matcher(text).find()) {
            return rejectedImage;
        }
        if (error.hasCode(POLICY_CODE)) {
            return new Classification(
                    Failure.Kind.UPSTREAM, new Recovery.None(), "The provider's usage policy blocks this request.");
        }
        if (status == 401 || status == 403) {
            return new Classification(Failure.Kind.AUTH, new Recovery.None(), "Check the provider's API key.");
        }
        if (status == 402
                || (status < 500 && QUOTA.matcher(text).find())
                || (status == 429 && DAILY_LIMIT.matcher(text).find())) {
            return new Classification(
                    Failure.Kind.QUOTA,
                    new Recovery.None(),
                    "The provider's quota is spent; add credit or wait for it to renew.");
        }
        if (status == 413 && text.contains("rate_limit")) { // Groq, for more tokens than a minute allows.
            return new Classification(
                    Failure.Kind.RATE_LIMIT,
                    new Recovery.None(),
                    "The request alone is over the provider's rate limit; raise that, or lower the context limit.");
        }
        var outputLimit = OUTPUT_LIMIT.matcher(text);
        if (status == 400 && outputLimit.find()) {
            return new Classification(
                    Failure.Kind.UPSTREAM,
                    new Recovery.LimitOutput(Integer.parseInt(outputLimit.group(1))),
                    "Lower GLORP_MAX_OUTPUT_TOKENS.");
        }
        if (status != 429 && status <= 500 && OVERFLOW.matcher(text).find()) {
            return new Classification(
                    Failure.Kind.UPSTREAM,
                    new Recovery.Compact(),
                    "The conversation no longer fits the model; start a new session on the same workspace.");
        }
        if (status == 408 || status == 409 || status == 429 || status >= 500) {
            return new Classification(
                    status == 429
                            ? Failure.Kind.RATE_LIMIT
                            : status == 408 ? Failure.Kind.NETWORK : Failure.Kind.UPSTREAM,
                    new Recovery.Retry(),
                    "Wait a while, then send the message again.");
        }
        String configurationHint = "Check the model's name and the provider's address.";
        if (RESPONSES_REQUIRED.matcher(text).find()) {
            return new Classification(Failure.Kind.UPSTREAM, new Recovery.UseResponses(), configurationHint);
        }
        if (SIGNATURE.matcher(text).find()) {
            return new Classification(Failure.Kind.UPSTREAM, new Recovery.DropSignatures(), configurationHint);
        }
        return status == 413 || IMAGES.matcher(text).find()
                ? rejectedImage
                : new Classification(Failure.Kind.UPSTREAM, new Recovery.None(), configurationHint);
    }
}
