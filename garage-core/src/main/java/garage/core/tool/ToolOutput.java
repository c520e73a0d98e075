package garage.core.tool;

import garage.core.model.Image;
import java.util.List;

public record ToolOutput(String text, boolean failed, List<Image> images) {
    public static ToolOutput of(String text) {
        return new ToolOutput(text, false, List.of());
    }

    public static ToolOutput error(String text) {
        return new ToolOutput(text, true, List.of());
    }
}
