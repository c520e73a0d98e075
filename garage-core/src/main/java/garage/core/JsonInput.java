package garage.core;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonTypeName;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.exc.ValueInstantiationException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.StringNode;

/** Reads JSON from clients, operators and models. A fault is a refusal that names the field and never quotes a value. */
public final class JsonInput {
    /** Bounds the tree that a body of many tiny values would otherwise grow into. */
    private static final int MAX_TOKENS = 200_000;

    private static final int MAX_QUOTED_NAME_LENGTH = 200;
    private static final int MAX_SUGGESTION_CANDIDATES = 100;

    private static final JsonMapper BOUNDED = mapperWithin(StreamReadConstraints.builder()
            .maxNestingDepth(Json.MAX_DEPTH)
            .maxTokenCount(MAX_TOKENS)
            .build());

    private JsonInput() {}

    /** Its trees hold no half of a character, which JavaScript writes and providers refuse. */
    public static JsonMapper mapperWithin(StreamReadConstraints limits) {
        return JsonMapper.builder(
                        JsonFactory.builder().streamReadConstraints(limits).build())
                .nodeFactory(new JsonNodeFactory() {
                    @Override
                    public StringNode stringNode(String text) {
                        return super.stringNode(Text.wellFormed(text));
                    }
                })
                .build();
    }

    /** Parses and binds, ignoring fields that the type does not have. */
    public static <T> T read(byte[] json, Class<T> type) {
        return bind(object(json), type);
    }

    /** An empty one for what is not a JSON object. */
    public static JsonNode objectOrEmpty(byte[] json) {
        try {
            return object(json);
        } catch (GarageException e) {
            return Json.object();
        }
    }

    /** Parses one JSON object. No text at all reads as an empty one. */
    public static JsonNode object(byte[] json) {
        return object(json, false);
    }

    static JsonNode object(byte[] json, boolean namesOnce) {
        JsonNode node;
        try {
            node = (namesOnce ? BOUNDED.reader().with(StreamReadFeature.STRICT_DUPLICATE_DETECTION) : BOUNDED.reader())
                    .readTree(json);
        } catch (StreamConstraintsException e) {
            throw GarageException.invalid(
                    "The JSON is nested more than %d deep, has more than %d tokens, or holds an overlong number or name"
                            .formatted(Json.MAX_DEPTH, MAX_TOKENS));
        } catch (JacksonException e) {
            var at = e.getLocation();
            throw GarageException.invalid("Not valid JSON"
                    + (at == null ? "" : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr()))
                    + cause(e.getOriginalMessage()));
        }
        if (node.isMissingNode()) {
            return BOUNDED.createObjectNode();
        }
        if (!node.isObject()) {
            throw GarageException.invalid("Expected a JSON object");
        }
        return node;
    }

    /** Ignores fields that the type does not have. */
    public static <T> T bind(JsonNode object, Class<T> type) {
        return bind(object, Json.MAPPER.readerFor(type));
    }

    /** Refuses fields that the type does not have. */
    public static <T> T bindExactly(JsonNode object, Class<T> type) {
        return bind(object, Json.MAPPER.readerFor(type).with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES));
    }

    /**
     * Refuses a field of {@code object} that is not in {@code knownNames}, for input that is not bound to a record.
     *
     * @param pathPrefix precedes the field's name in the error, such as {@code deliverable.}
     */
    public static void requireKnownFields(JsonNode object, String pathPrefix, Collection<String> knownNames) {
        for (String name : object.propertyNames()) {
            if (!knownNames.contains(name)) {
                throw createUnknownFieldError(pathPrefix, name, knownNames);
            }
        }
    }

    @SuppressWarnings("TypeParameterUnusedInFormals")
    private static <T> T bind(JsonNode object, ObjectReader reader) {
        try {
            return reader.readValue(object);
        } catch (JacksonException e) {
            if (reader.isEnabled(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)) {
                requireNoMisspelledField(object, e);
            }
            throw explained(e);
        }
    }

    /**
     * Jackson constructs a record before it reports unknown fields, so a misspelled required field would be reported as
     * missing. This names the misspelling instead.
     */
    private static void requireNoMisspelledField(JsonNode root, JacksonException failure) {
        var path = failure.getPath();
        Class<?> type;
        if (failure instanceof ValueInstantiationException invalid) {
            type = invalid.getType().getRawClass();
        } else if (failure instanceof InvalidNullException
                && !path.isEmpty()
                && path.getLast().from() instanceof Class<?> owner) {
            type = owner;
            path = path.subList(0, path.size() - 1);
        } else {
            return;
        }
        var object = root;
        for (var step : path) {
            object =
                    step.getPropertyName() == null ? object.path(step.getIndex()) : object.path(step.getPropertyName());
        }
        var knownNames = JsonFields.getNames(type);
        for (String name :
                object.propertyNames().stream().limit(MAX_SUGGESTION_CANDIDATES).toList()) {
            if (!knownNames.contains(name)
                    && NameSuggestions.findNearest(name, knownNames).isPresent()) {
                throw createUnknownFieldError(path.isEmpty() ? "" : formatPath(path) + ".", name, knownNames);
            }
        }
    }

    private static GarageException createUnknownFieldError(
            String pathPrefix, String name, Collection<String> knownNames) {
        return GarageException.invalid("`" + pathPrefix + Text.head(name, MAX_QUOTED_NAME_LENGTH) + "` "
                + NameSuggestions.describeUnknown(name, knownNames));
    }

    /** A time with its zone, or milliseconds since 1970. Seconds, which would mean a day in 1970, are refused. */
    public static Instant moment(String field, JsonNode at) {
        try {
            var moment = at.isIntegralNumber() && at.canConvertToLong()
                    ? Instant.ofEpochMilli(at.asLong())
                    : OffsetDateTime.parse(at.asString("").strip().replace(' ', 'T'), withAnyOffset())
                            .toInstant();
            if (moment.isAfter(Instant.ofEpochMilli(1_000_000_000_000L))
                    && moment.isBefore(Instant.parse("9999-01-01T00:00:00Z"))) {
                return moment;
            }
        } catch (DateTimeException e) {
            // Refused below.
        }
        throw GarageException.invalid("`" + field
                + "` must be a time with its zone, such as 2030-01-31T12:00:00Z, or milliseconds since 1970");
    }

    /** ISO 8601, with the offset as +01:00, +01, or the +0100 of {@code date +%z}. */
    private static DateTimeFormatter withAnyOffset() {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
                .parseLenient()
                .appendOffset("+HH", "Z")
                .toFormatter(Locale.ROOT)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    /** The part of the parser's complaint that holds none of the input. */
    private static String cause(String complaint) {
        var expected =
                Pattern.compile("\\b(was expecting|expected) ([a-z -]+[a-z])").matcher(complaint);
        return complaint.startsWith("Unexpected end")
                ? ": it ends too early"
                : complaint.startsWith("Duplicate")
                        ? ": a name appears twice"
                        : complaint.contains("comment")
                                ? ": JSON has no comments"
                                : complaint.contains("CTRL-CHAR")
                                        ? ": a line break or tab in a string must be escaped"
                                        : complaint.contains("UTF-8")
                                                ? ": the text is not UTF-8"
                                                : expected.find() ? ": expected " + expected.group(2) : "";
    }

    private static GarageException explained(JacksonException failure) {
        if (failure.getCause() instanceof GarageException refusal) {
            return failure.getPath().isEmpty()
                    ? refusal
                    : new GarageException(
                            refusal.code(), "In `" + formatPath(failure.getPath()) + "`: " + refusal.getMessage());
        }
        String problem = switch (failure) {
            case InvalidNullException _ -> "is required";
            case InvalidTypeIdException untyped ->
                Stream.of(untyped.getBaseType().getRawClass().getPermittedSubclasses())
                        .flatMap(kind -> Stream.ofNullable(kind.getAnnotation(JsonTypeName.class)))
                        .map(JsonTypeName::value)
                        .collect(joining(", ", "needs a `type` that is one of ", ""));
            case UnrecognizedPropertyException unknown ->
                NameSuggestions.describeUnknown(
                        unknown.getPropertyName(),
                        unknown.getKnownPropertyIds().stream()
                                .map(Object::toString)
                                .toList());
            case MismatchedInputException mismatch
            when mismatch.getTargetType() != null -> "must be " + described(mismatch.getTargetType());
            case StreamReadException _ -> "is out of range";
            default -> "is not valid";
        };
        return GarageException.invalid("`" + formatPath(failure.getPath()) + "` " + problem);
    }

    private static String formatPath(List<JacksonException.Reference> steps) {
        var path = new StringBuilder();
        for (var step : steps) {
            if (step.getPropertyName() == null) {
                path.append('[').append(step.getIndex()).append(']');
            } else {
                path.append(path.isEmpty() ? "" : ".")
                        .append(Text.head(step.getPropertyName(), MAX_QUOTED_NAME_LENGTH));
            }
        }
        return path.toString();
    }

    private static String described(Class<?> type) {
        if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .map(constant -> Json.name((Enum<?>) constant))
                    .collect(joining(", ", "one of ", ""));
        }
        return switch (type.getSimpleName()) {
            case "String", "Secret" -> "a string";
            case "boolean", "Boolean" -> "true or false";
            case "int", "Integer", "long", "Long" -> "a whole number";
            case "double", "Double" -> "a number";
            case "Instant" -> "a time such as 2030-01-31T12:00:00Z";
            default -> Collection.class.isAssignableFrom(type) ? "an array" : "an object";
        };
    }
}
