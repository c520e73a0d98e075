package garage.core.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import garage.core.GarageException;
import garage.core.Json;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A way of speaking to a provider, other than its vendor's usual one. */
public enum Adapter {
    OPENAI_COMPAT("OpenAI-compatible", "Chat Completions, as most servers imitate it"),
    MIMO("Xiaomi MiMo", "Chat Completions, with reasoning sent back on every tool call"),
    OPENAI_RESPONSES("OpenAI Responses", "The Responses format, with nothing stored at the provider");

    private final String label;
    private final String description;

    Adapter(String label, String description) {
        this.label = label;
        this.description = description;
    }

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static Adapter read(String id) {
        return Stream.of(values())
                .filter(adapter -> adapter.id().equals(id))
                .findFirst()
                .orElseThrow(() -> GarageException.invalid(Stream.of(values())
                        .map(Adapter::id)
                        .collect(Collectors.joining(", ", "An adapter is one of ", ""))));
    }

    @JsonValue
    public String id() {
        return Json.name(this).replace('_', '-');
    }

    public String label() {
        return label;
    }

    public String description() {
        return description;
    }
}
