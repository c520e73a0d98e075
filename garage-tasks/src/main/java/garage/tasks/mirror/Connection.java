package garage.tasks.mirror;

import garage.core.Redactor;
import garage.core.Text;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.function.Function;
import javax.net.ssl.SSLException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.CompressionConfiguration;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.ApiCallAttemptTimeoutException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.auth.aws.signer.RegionSet;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.DefaultRetryStrategy;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.retries.api.RetryStrategy;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.auth.scheme.S3AuthSchemeProvider;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An S3 client for one version of the settings, whose failures are put in plain words. Thread-safe. */
final class Connection implements AutoCloseable {
    private final StorageSettings settings;
    private final S3Client client;
    private volatile boolean closed;

    /** Whatever is left unset here, the SDK looks for in the environment, in profile files or in instance metadata. */
    Connection(StorageSettings settings) {
        this.settings = settings;
        // The builder reads these whatever it is given. As properties they override the environment's.
        System.setProperty("aws.configFile", "/dev/null");
        System.setProperty("aws.sharedCredentialsFile", "/dev/null");
        System.setProperty("aws.enableDefaultSocketTimeout2026", "false");
        client = S3Client.builder()
                .endpointOverride(settings.url())
                .region(Region.of(settings.signingRegion()))
                .sigv4aSigningRegionSet(RegionSet.create(settings.signingRegion()))
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(
                        settings.accessKeyId(), settings.secretAccessKey().reveal())))
                .authSchemeProvider(S3AuthSchemeProvider.defaultProvider())
                .defaultsMode(DefaultsMode.STANDARD)
                .dualstackEnabled(false)
                .fipsEnabled(false)
                .disableS3ExpressSessionAuth(true)
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.pathStyleAccessEnabled(true)
                        .useArnRegionEnabled(false)
                        .multiRegionEnabled(false)
                        .chunkedEncodingEnabled(false) // Not every store decodes aws-chunked bodies.
                        .expectContinueEnabled(false)) // With it, the JDK drops the body of a refusal.
                .httpClientBuilder(UrlConnectionHttpClient.builder()
                        .connectionTimeout(Duration.ofSeconds(5))
                        .socketTimeout(Duration.ofSeconds(30))
                        .proxyConfiguration(proxy -> proxy.useEnvironmentVariablesValues(false)))
                .overrideConfiguration(all -> all.appId("garage")
                        .compressionConfiguration(CompressionConfiguration.builder()
                                .requestCompressionEnabled(false)
                                .minimumCompressionThresholdInBytes(0)
                                .build())
                        .retryStrategy(retries())
                        .apiCallAttemptTimeout(Duration.ofMinutes(5))) // A socket has no timeout for writes.
                .build();
    }

    StorageSettings settings() {
        return settings;
    }

    <T> T call(Function<S3Client, T> request) {
        if (closed) {
            throw MirrorException.stopped();
        }
        try {
            return request.apply(client);
        } catch (S3Exception e) {
            // Only the code: a store's own message may quote the request, or name the operator's account.
            String code =
                    e.awsErrorDetails() == null ? null : e.awsErrorDetails().errorCode();
            throw MirrorException.refusal(
                    "The bucket answered " + e.statusCode() + (code == null ? "" : " " + shown(code)));
        } catch (SdkException e) {
            throw failure(e);
        }
    }

    /** For a request that got no usable answer. */
    MirrorException failure(Exception failure) {
        if (closed || Thread.currentThread().isInterrupted()) {
            return MirrorException.stopped();
        }
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String reason = switch (cause) {
                case UnknownHostException _ -> "its host name is not known";
                case ConnectException _ -> "the connection was refused";
                case SocketTimeoutException _, ApiCallAttemptTimeoutException _ -> "it timed out";
                case SSLException _ -> "TLS failed";
                default -> null;
            };
            if (reason != null) {
                return MirrorException.outage("Cannot reach the bucket: " + reason);
            }
        }
        return MirrorException.refusal(
                "A request to the bucket failed: " + shown(String.valueOf(failure.getMessage())));
    }

    @Override
    public void close() {
        closed = true;
        client.close();
    }

    /** Enough for a stale connection or a busy moment not to restart a large file. */
    private static RetryStrategy retries() {
        return DefaultRetryStrategy.standardStrategyBuilder()
                .useClientDefaults(false)
                .maxAttempts(3)
                .backoffStrategy(BackoffStrategy.exponentialDelay(Duration.ofMillis(200), Duration.ofSeconds(1)))
                .retryOnExceptionOrCauseInstanceOf(IOException.class)
                .retryOnException(failure -> failure instanceof S3Exception answer
                        && (answer.statusCode() >= 500
                                || answer.isThrottlingException()
                                || answer.isClockSkewException()))
                .build();
    }

    private String shown(String text) {
        var redactor = new Redactor().add(settings.secretAccessKey());
        return Text.head(redactor.scrub(text).lines().findFirst().orElse(""), 120);
    }
}
