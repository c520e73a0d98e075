package garage.templates.box;

import garage.core.GarageException;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** What a box's image starts from. Glovebox's own bases are Node images, so here their names stand for packages. */
public record Base(String image, Packages packages) {
    private static final String DEBIAN = "debian:trixie-slim";
    private static final Packages DOCS = Packages.ofApt("pandoc qpdf pdftk-java libreoffice fonts-liberation");
    private static final Packages BROWSER =
            new Packages(List.of("chromium", "fonts-liberation"), List.of("playwright"), null);
    private static final Map<String, Packages> NAMED = Map.of(
            "base",
            Packages.NONE,
            "media",
            Packages.ofApt("ffmpeg imagemagick sox yt-dlp"),
            "docs",
            DOCS,
            "python",
            new Packages(null, List.of("uv", "numpy", "pandas", "scipy", "matplotlib"), null),
            "browser",
            BROWSER,
            "studio",
            DOCS.and(BROWSER));

    public static Base of(String base) {
        String name = base.replaceFirst("^glovebox/", "");
        if (base.matches("\\w[\\w.:/@-]{0,299}") && (base.contains(":") || (name.equals(base) && base.contains("/")))) {
            return new Base(base, Packages.NONE);
        }
        var packages = NAMED.get(name);
        if (packages == null) {
            throw GarageException.invalid("`base` must be an image with a tag, or glovebox/ and one of "
                    + String.join(", ", new TreeSet<>(NAMED.keySet())));
        }
        return new Base(DEBIAN, packages);
    }
}
