package garage.core.session;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.workspace.FileExchange;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A result that has been accepted, with its files as they were then. */
@JsonInclude(NON_NULL)
public record Delivery(
        String summary,
        List<FileExchange.Listed> files,
        @Nullable JsonNode data) {}
