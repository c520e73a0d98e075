package garage.core.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import garage.core.model.ModelException.Recovery;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;

/** One request for a reply, with its retries, corrections and fallbacks. Not thread-safe. */
record ModelCall(
        Briefing briefing, Conversation conversation, Model.Listener listener, Meter meter, Duration idleTimeout) {
    /** A request must leave this much of a context that the provider would truncate silently. */
    private static final int MIN_FREE_TOKENS = 256;

    /** @param chain the model itself, then its fallbacks */
    Message.Reply execute(List<Endpoint> chain) throws InterruptedException {
        int index = 0;
        var retryPolicy = new RetryPolicy(chain.size() > 1);
        for (int attempt = 1; ; attempt++) {
            var endpoint = conversation.overrides().applyTo(chain.get(index)).refreshContextLimit();
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            int outputLimit = Model.computeOutputLimit(endpoint, conversation.tokens());
            var request = conversation.request(endpoint, briefing, outputLimit);
            checkContextLimit(endpoint, request.size());
            var reader = endpoint.wire().reader(endpoint.model(), listener::text);
            var bill = new Bill(meter, endpoint, request.size(), outputLimit, reader); // Its refusal is final.
            ModelException failure;
            try (bill) {
                bill.reserveMemory(0);
                return send(endpoint, request.pieces(), reader, bill);
            } catch (ModelException e) {
                failure = e.redact(endpoint.connection().createRedactor());
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (correctRequest(endpoint, failure.recovery())) {
                listener.onRequestCorrected(attempt, failure.failure());
                continue;
            }
            var delay = retryPolicy.recordFailure(failure, bill.isAccepted() || isLikelyPermanent(endpoint, failure));
            if (delay != null) {
                listener.retrying(attempt, delay, failure.failure());
                Thread.sleep(delay);
            } else if (index + 1 < chain.size() && failure.allowsFallback()) {
                index++;
                attempt = 0;
                retryPolicy = new RetryPolicy(index + 1 < chain.size());
                listener.fellBack(endpoint.model(), chain.get(index).model(), failure.failure());
            } else {
                throw failure;
            }
        }
    }

    /** Removes the cause of a rejection from later requests. Returns false if there was nothing to change. */
    private boolean correctRequest(Endpoint endpoint, Recovery recovery) {
        return switch (recovery) {
            case Recovery.DropSignatures _ -> conversation.dropSignatures();
            case Recovery.DropImages _ -> conversation.dropRejectedImages();
            case Recovery.UseResponses _ -> conversation.overrides().requireResponses(endpoint);
            case Recovery.LimitOutput(int tokens) -> conversation.overrides().limitOutput(endpoint, tokens);
            case Recovery.None _, Recovery.Retry _, Recovery.Regenerate _, Recovery.Compact _ -> false;
        };
    }

    /** A network error from a provider that has not replied in this conversation usually means a wrong address. */
    private boolean isLikelyPermanent(Endpoint endpoint, ModelException failure) {
        return failure.recovery() instanceof Recovery.Regenerate
                || (failure.failure().kind() == Failure.Kind.NETWORK && !conversation.hasReplyFrom(endpoint.model()));
    }

    private void checkContextLimit(Endpoint endpoint, RequestSize size) {
        if (endpoint.contextLimitQuery() == null) {
            return;
        }
        long inputTokens = Math.max(size.likelyTokens(), conversation.tokens());
        int contextLimit = endpoint.model().contextLimit();
        if (inputTokens + MIN_FREE_TOKENS > contextLimit) {
            throw new ModelException(
                    new Failure(
                            Failure.Kind.CONFIG,
                            "A request of about %d tokens does not fit the context of %d tokens of %s"
                                    .formatted(
                                            inputTokens,
                                            contextLimit,
                                            endpoint.model().label()),
                            "Start Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more, and raise `contextLimit` if it is set."),
                    new Recovery.Compact(),
                    null);
        }
    }

    private Message.Reply send(Endpoint endpoint, List<byte[]> body, WireFormat.ReplyReader reader, Bill bill) {
        try (var response = endpoint.post(Map.of(), body, idleTimeout)) {
            if (response.status() != 200 || response.header("content-type").startsWith("application/json")) {
                throw ErrorClassifier.classifyResponse(
                        response.status(),
                        new String(response.body().readNBytes(ErrorBody.MAX_BYTES), UTF_8),
                        RetryDelays.parseHeaders(
                                response.header("retry-after-ms"), response.header("retry-after"), Instant.now()));
            }
            bill.accepted();
            new ReplyStream(response.body(), idleTimeout, reader, bill::reserveMemory).readEvents(_ -> {}, data -> {
                boolean isProgress = reader.accept(data);
                if (isProgress) {
                    listener.heard();
                    bill.updateEstimate();
                }
                return isProgress;
            });
            response.release();
        } catch (ModelException e) {
            bill.failed();
            throw e;
        } catch (IOException e) {
            if (Thread.currentThread().isInterrupted()) {
                bill.accepted(); // Aborted before any reply, when the provider is most likely reading the input.
            }
            if (!reader.isComplete()) {
                throw ModelException.unreachable(e);
            }
        } catch (JacksonException e) {
            throw ModelException.broken(
                    Failure.Kind.UPSTREAM, "The model's reply could not be read", e.getOriginalMessage());
        }
        if (!reader.isComplete()) {
            throw ModelException.broken(Failure.Kind.UPSTREAM, "The model's reply was cut off", null);
        }
        var reply = reader.reply();
        // Removed before the reply is recorded, so that no recovery after a restart can execute them.
        boolean dropsCalls = reply.stop() == Message.Stop.REFUSED;
        return new Message.Reply(
                reply.model(),
                reply.text(),
                reply.reasoning(),
                dropsCalls ? List.of() : reply.calls(),
                reply.stop(),
                dropsCalls ? null : reply.verbatim(),
                bill.told());
    }
}
