package garage.core.model;

import org.jspecify.annotations.Nullable;

/** Anthropic's mark for "cache the request up to here". */
record CacheControl(String type) {
    static final CacheControl MARK = new CacheControl("ephemeral");

    static @Nullable CacheControl when(boolean wanted) {
        return wanted ? MARK : null;
    }
}
