package garage.core.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import garage.core.GarageException;
import java.util.Base64;
import tools.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import tools.jackson.databind.annotation.JsonNaming;

/** A picture for the model, with {@code data} in base64. */
@JsonNaming(SnakeCaseStrategy.class)
public record Image(String data, String mediaType) {
    public static final int MAX_BYTES = 4 << 20;

    /** Goes by the bytes, since providers refuse a picture whose stated type is wrong. */
    public static Image of(byte[] bytes, String name) {
        if (bytes.length > MAX_BYTES) {
            throw GarageException.invalid(name + " is larger than 4 MiB");
        }
        String start = new String(bytes, 0, Math.min(12, bytes.length), ISO_8859_1);
        String type;
        if (start.startsWith("\u0089PNG")) {
            type = "image/png";
        } else if (start.startsWith("\u00ff\u00d8\u00ff")) {
            type = "image/jpeg";
        } else if (start.startsWith("GIF8")) {
            type = "image/gif";
        } else if (start.startsWith("RIFF") && start.startsWith("WEBP", 8)) {
            type = "image/webp";
        } else {
            throw GarageException.invalid(name + " is not a PNG, JPEG, GIF or WebP image");
        }
        return new Image(Base64.getEncoder().encodeToString(bytes), type);
    }

    String dataUrl() {
        return "data:" + mediaType + ";base64," + data;
    }

    /** Checks one that a client sent. Line breaks in the base64 are allowed, as {@code base64} writes them. */
    public Image checked(String name) {
        try {
            return of(Base64.getDecoder().decode(data.replace("\n", "").replace("\r", "")), name);
        } catch (IllegalArgumentException e) {
            throw GarageException.invalid(name + " must be base64");
        }
    }
}
