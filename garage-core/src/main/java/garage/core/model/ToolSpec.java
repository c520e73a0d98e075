package garage.core.model;

/** A tool as the model is told of it. {@code schema} is the JSON Schema of its arguments, as text. */
public record ToolSpec(String name, String description, String schema) {}
