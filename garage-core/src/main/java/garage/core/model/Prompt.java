package garage.core.model;

import java.util.List;

/** What many sessions share at the start of every request. */
public record Prompt(String instructions, List<ToolSpec> tools) {}
