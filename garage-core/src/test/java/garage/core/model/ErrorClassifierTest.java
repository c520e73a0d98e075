package garage.core.model;

import static garage.core.model.MockProvider.json;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorClassifierTest {
    /** Status 200 stands for an error event in a stream. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            200 | {'code':'cyber_policy','message':'Flagged'}                                  | None         | false
            200 | {'code':'bio_policy','message':'Flagged; try again in 1s'}                   | None         | false
            429 | {'code':'cyber_policy','message':'Daily usage limit'}                        | None         | false
            400 | {'code':'content_filter','message':'The image prompt was filtered'}          | None         | false
            200 | {'code':'server_error'}                                                      | Retry        | true
            200 | {'type':'overloaded_error'}                                                  | Retry        | true
            200 | {'code':429,'status':'RESOURCE_EXHAUSTED'}                                   | Retry        | true
            429 | {'details':[{'violations':[{'quotaId':'RequestsPerDayPerProject'}]}]}        | None         | true
            200 | {'code':'image_too_large'}                                                   | DropImages   | false
            200 | {'code':'empty_image_file'}                                                  | DropImages   | false
            200 | {'code':'image_content_policy_violation'}                                    | DropImages   | false
            400 | {'message':'messages[3].content must be a string'}                           | DropImages   | false
            400 | {'code':'1210','message':'messages.content.type is invalid'}                 | DropImages   | false
            500 | {'message':'image input is not supported'}                                   | DropImages   | false
            400 | {'code':'tool_use_failed','failed_generation':'daily context length'}        | Regenerate   | true
            200 | {'type':'invalid_request_error','code':'tool_use_failed'}                    | Regenerate   | true
            422 | {'detail':[{'msg':'Extra field','input':{'message':'credit balance image'}}]} | None         | false
            400 | {'message':'Unknown tool daily_report'}                                      | None         | false
            400 | {'message':'For tools, use /v1/responses'}                                   | UseResponses | false
            """)
    void selectsRecovery(int status, String error, String expectedRecovery, boolean allowsFallback) {
        var failure = classify(status, error);

        assertThat(failure.recovery().getClass().getSimpleName()).isEqualTo(expectedRecovery);
        assertThat(failure.allowsFallback()).isEqualTo(allowsFallback);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max_tokens is too large: 32768. This model supports at most 16384 completion tokens    | 16384
            max_tokens: 32768 > 8192, which is the maximum allowed number of output tokens         | 8192
            `max_completion_tokens` must be less than or equal to `4096`, less than context_window | 4096
            """)
    void readsOutputLimit(String message, int expectedLimit) {
        assertThat(classify(400, "{'message':'" + message + "'}").recovery())
                .isEqualTo(new ModelException.Recovery.LimitOutput(expectedLimit));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            429 | {'message':'Retry in 3.9s','details':[{'retryDelay':'4s'}]}                | PT4S
            200 | {'code':'rate_limit_exceeded','message':'Please try again in 11.054s. See'} | PT11.054S
            429 | {'message':'Please try again in 28ms.'}                                    | PT0.028S
            429 | {'message':'Please try again in 1m2.5s'}                                   | PT62.5S
            429 | {'message':'Please retry after 20 seconds.'}                               | PT20S
            429 | {'message':'Try again in 3 more ways'}                                     |
            """)
    void readsRetryDelayFromBody(int status, String error, Duration expectedDelay) {
        assertThat(classify(status, error).retryAfter()).isEqualTo(expectedDelay);
    }

    @Test
    void ignoresGeneratedTextInTruncatedBody() {
        String generatedText = "insufficient_quota ".repeat(ErrorBody.MAX_BYTES);
        var failure = classify(400, "{'message':'Bad call','failed_generation':'" + generatedText + "'}");

        assertThat(failure.recovery()).isInstanceOf(ModelException.Recovery.Regenerate.class);
        assertThat(failure.failure().detail()).isEqualTo("Bad call");
    }

    private static ModelException classify(int status, String error) {
        return status == 200
                ? ErrorClassifier.classifyStreamError(json(error))
                : ErrorClassifier.classifyResponse(
                        status, json("[{'error':" + error + "}]").toString(), null);
    }
}
