package garage.server.doctor;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * What one check found.
 *
 * @param cure what to do about it
 */
@JsonInclude(NON_NULL)
public record Finding(
        String check,
        Status status,
        String detail,
        @Nullable String cure) {
    public enum Status {
        OK,
        WARN,
        FAIL
    }

    static Finding ok(String check, String detail) {
        return new Finding(check, Status.OK, detail, null);
    }

    static Finding warn(String check, String detail, String cure) {
        return new Finding(check, Status.WARN, detail, cure);
    }

    static Finding fail(String check, String detail, String cure) {
        return new Finding(check, Status.FAIL, detail, cure);
    }
}
