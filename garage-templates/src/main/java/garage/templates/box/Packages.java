package garage.templates.box;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import garage.core.GarageException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a box's image is to have installed. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record Packages(
        @Nullable List<String> apt,
        @Nullable List<String> pip,
        @Nullable List<String> npm) {
    public static final Packages NONE = new Packages(null, null, null);

    public Packages {
        apt = checked(apt, "apt");
        pip = checked(pip, "pip");
        npm = checked(npm, "npm");
    }

    public Packages and(Packages more) {
        return new Packages(both(apt, more.apt), both(pip, more.pip), both(npm, more.npm));
    }

    static Packages ofApt(String names) {
        return new Packages(List.of(names.split(" ", -1)), null, null);
    }

    private static List<String> both(@Nullable List<String> first, @Nullable List<String> second) {
        return Stream.of(first, second)
                .flatMap(names -> requireNonNull(names).stream())
                .distinct()
                .toList();
    }

    /** Each becomes one word of a line in the Dockerfile. */
    private static List<String> checked(@Nullable List<String> names, String field) {
        var given = requireNonNullElse(names, List.<String>of());
        GarageException.require(
                given.stream().allMatch(name -> name.matches("[\\w@][\\w@/.,:+~^*=<>!#\\[\\]-]{0,199}")),
                "`" + field + "` must hold one package in each item, such as pandas>=2, with no spaces and no options");
        return given;
    }
}
