package garage.server.http;

import static garage.core.ErrorCode.NOT_FOUND;
import static garage.core.ErrorCode.WORKSPACE_ERROR;

import garage.auth.Scope;
import garage.core.Json;
import garage.templates.Entry;
import garage.templates.Template;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A namespace's catalog of templates. */
final class TemplateRoutes {
    @JsonNaming(SnakeCaseStrategy.class)
    record Summary(
            String name,
            @Nullable String description,
            int stepCount,
            int repoCount,
            int skillCount,
            int mcpCount,
            int envCount,
            boolean hasSystemPrompt,
            List<Template.Param> params) {
        static Summary of(Entry.Usable entry) {
            var template = entry.template();
            return new Summary(
                    entry.name(),
                    template.description(),
                    Json.orNone(template.steps()).size(),
                    Json.orNone(template.repos()).size(),
                    Json.orNone(template.skills()).size(),
                    Json.orNone(template.mcp()).size(),
                    template.env() == null ? 0 : template.env().size(),
                    template.systemPrompt() != null,
                    Json.orNone(template.params()).stream()
                            .map(Template.Param::shown)
                            .toList());
        }
    }

    record Listing(List<Summary> templates, List<Entry.Problem> problems) {}

    record One(JsonNode template) {}

    List<Route> routes() {
        return List.of(
                Route.of("GET /templates", Scope.READ, TemplateRoutes::list),
                Route.of(
                        "GET /templates/{name}",
                        Scope.READ,
                        call -> call.reply(new One(call.tenant()
                                .catalog()
                                .get(call.path("name"), NOT_FOUND, WORKSPACE_ERROR)
                                .shown()))),
                Route.of("PUT /templates/{name}", Scope.RUN, TemplateRoutes::put),
                Route.of("DELETE /templates/{name}", Scope.RUN, TemplateRoutes::delete));
    }

    private static void list(Call call) throws IOException {
        var listing = call.tenant().catalog().list();
        call.reply(new Listing(listing.templates().stream().map(Summary::of).toList(), listing.problems()));
    }

    private static void put(Call call) throws IOException {
        var stored = call.tenant().storedTemplates();
        call.reply(new One(call.read(Template.MAX_BYTES, json -> stored.put(call.path("name"), json))
                .shown()));
    }

    private static void delete(Call call) {
        call.tenant().storedTemplates().delete(call.path("name"));
        call.replyNothing();
    }
}
