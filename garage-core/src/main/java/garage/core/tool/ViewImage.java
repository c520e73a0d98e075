package garage.core.tool;

import garage.core.model.Image;
import java.util.List;

@About("Look at a PNG, JPEG, GIF or WebP file of up to 4 MiB.")
record ViewImage(String path) implements Tool {
    @Override
    public boolean onlyReads() {
        return true;
    }

    @Override
    public ToolOutput run(Workbench bench) {
        var image = Image.of(bench.files().read(path, Image.MAX_BYTES + 1), path);
        return new ToolOutput("Showing " + path + " (" + image.mediaType() + ")", false, List.of(image));
    }
}
