package garage.server.http;

import static garage.core.ErrorCode.NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import garage.auth.Scope;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.model.ModelChoice;
import garage.core.model.ModelException;
import garage.core.session.Session;
import garage.core.session.SessionSummary;
import garage.core.session.Transcripts;
import garage.core.usage.Totals;
import garage.server.Garage;
import garage.server.tenant.Tenant;
import garage.tasks.automation.Listeners;
import garage.tasks.automation.Trigger;
import garage.tasks.seat.Field;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Views across a namespace's agents: a search of what has been said, and a digest that holds none of it. */
final class DigestRoutes {
    record Found(
            @JsonUnwrapped Transcripts.Hit hit, @Nullable String agentId) {}

    record Results(List<Found> results) {}

    record Filter(Transcripts.@Nullable Role role) {}

    record AgentLine(String id, String name, Field.State state, int memories, int messages, long tokens) {}

    record AutomationLine(
            String id,
            String agentId,
            String name,
            Trigger trigger,
            @JsonProperty("isEnabled") boolean enabled,
            @Nullable Instant lastRunAt,
            @Nullable Instant nextRunAt) {}

    record Digest(
            String version,
            String namespace,
            @Nullable String defaultModel,
            List<AgentLine> agents,
            int rooms,
            List<AutomationLine> automations,
            List<Listeners.Listener> listeners,
            int sessions,
            Totals usage) {}

    List<Route> routes() {
        return List.of(
                Route.of("GET /search", Scope.READ, DigestRoutes::search),
                Route.of("GET /digest", Scope.READ, DigestRoutes::digest));
    }

    private static void search(Call call) throws IOException {
        var named = call.tenant().crew().named();
        String agent = call.query("agent");
        if (agent != null && call.query("session") != null) {
            throw GarageException.invalid("Give `agent` or `session`, not both");
        }
        var hits = call.tenant()
                .transcripts()
                .search(new Transcripts.Query(
                        requireNonNullElse(call.query("q"), requireNonNullElse(call.query("query"), "")),
                        agent == null
                                ? call.query("session")
                                : named.get(agent, NOT_FOUND).id(),
                        JsonInput.bind(Json.MAPPER.createObjectNode().put("role", call.query("role")), Filter.class)
                                .role(),
                        call.number("sinceMs", 0, 0, Long.MAX_VALUE),
                        call.number("untilMs", Long.MAX_VALUE, 0, Long.MAX_VALUE),
                        (int) call.number("limit", 50, 1, 500)));
        var agents = hits.stream()
                .map(Transcripts.Hit::sessionId)
                .distinct()
                .filter(id -> named.byId(id).isPresent())
                .toList();
        call.reply(new Results(hits.stream()
                .map(hit -> new Found(hit, agents.contains(hit.sessionId()) ? hit.sessionId() : null))
                .toList()));
    }

    private static void digest(Call call) throws IOException {
        var tenant = call.tenant();
        var memories = tenant.crew().memory().counts();
        call.reply(new Digest(
                Garage.VERSION,
                tenant.namespace().id(),
                defaultModel(tenant),
                tenant.crew().named().list().stream()
                        .map(agent -> {
                            var summary = tenant.sessions().find(agent.id()).map(Session::summary);
                            return new AgentLine(
                                    agent.id(),
                                    agent.name(),
                                    summary.filter(SessionSummary::busy)
                                            .map(busy ->
                                                    busy.openSlot() != 0 ? Field.State.WAITING : Field.State.WORKING)
                                            .orElse(Field.State.IDLE),
                                    memories.getOrDefault(agent.id(), 0),
                                    summary.map(known -> known.messages() + known.replies())
                                            .orElse(0),
                                    summary.map(known -> known.totals().tokens())
                                            .orElse(0L));
                        })
                        .toList(),
                tenant.crew().rooms().list().size(),
                tenant.automations().list(null).stream()
                        .map(each -> new AutomationLine(
                                each.id(),
                                each.agentId(),
                                each.name(),
                                each.trigger(),
                                each.enabled(),
                                each.lastRunAt(),
                                each.nextRunAt()))
                        .toList(),
                tenant.listeners().list(),
                tenant.sessions().all().size(),
                tenant.allowance().spending().total()));
    }

    private static @Nullable String defaultModel(Tenant tenant) {
        try {
            return tenant.models().resolve(ModelChoice.DEFAULT, null).info().label();
        } catch (ModelException e) {
            return null;
        }
    }
}
