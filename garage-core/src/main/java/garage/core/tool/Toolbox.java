package garage.core.tool;

import com.fasterxml.jackson.annotation.JsonProperty;
import garage.core.GarageException;
import garage.core.Json;
import garage.core.JsonInput;
import garage.core.NameSuggestions;
import garage.core.Text;
import garage.core.model.ToolCall;
import garage.core.model.ToolSpec;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The tools by name: what the model is offered, and how its calls become {@link Tool}s. */
public final class Toolbox {
    /** A tool as the model knows it, and what makes a call's arguments into something to run. */
    private record Offer(ToolSpec spec, boolean isBuiltIn, Function<JsonNode, Tool> binder) {}

    private static final ClassValue<String> SCHEMAS = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> arguments) {
            return schema(arguments).toString();
        }
    };

    private final Map<String, Offer> tools;

    private Toolbox(Map<String, Offer> tools) {
        this.tools = tools;
    }

    public static Toolbox standard() {
        return new Toolbox(Map.of())
                .with("read", Read.class)
                .with("write", Write.class)
                .with("edit", Edit.class)
                .with("apply_patch", ApplyPatch.class)
                .with("bash", Bash.class)
                .with("background", Background.class)
                .with("glob", FindFiles.class)
                .with("grep", Grep.class)
                .with("ls", ListFolder.class)
                .with("view_image", ViewImage.class)
                .with("web_fetch", WebFetch.class)
                .with("ask_confirm", Ask.Confirm.class)
                .with("ask_choice", Ask.Choice.class)
                .with("ask_text", Ask.FreeText.class)
                .with("show_info", Ask.Info.class);
    }

    /** @param arguments a record, with an {@link About} */
    public <T> Toolbox with(String name, Class<T> arguments, Function<T, Tool> tool) {
        var spec = new ToolSpec(name, arguments.getAnnotation(About.class).value(), SCHEMAS.get(arguments));
        return withOffer(new Offer(spec, true, input -> tool.apply(JsonInput.bindExactly(input, arguments))));
    }

    public Toolbox with(ToolSpec spec, Function<JsonNode, Tool> tool) {
        return withOffer(new Offer(spec, false, tool));
    }

    private Toolbox withOffer(Offer offer) {
        var more = new LinkedHashMap<>(tools);
        more.putIfAbsent(offer.spec().name(), offer);
        return new Toolbox(more);
    }

    public Toolbox only(Predicate<String> name) {
        var fewer = new LinkedHashMap<>(tools);
        fewer.keySet().removeIf(name.negate());
        return new Toolbox(fewer);
    }

    public boolean has(String name) {
        return tools.containsKey(name);
    }

    private <T extends Tool> Toolbox with(String name, Class<T> tool) {
        return with(name, tool, call -> call);
    }

    public List<ToolSpec> specs() {
        return tools.values().stream().map(Offer::spec).toList();
    }

    public Tool bind(ToolCall call) {
        var offer = tools.get(call.name());
        if (offer == null) {
            throw GarageException.invalid(
                    "There is no tool `" + call.name() + "`. The tools are " + String.join(", ", tools.keySet()));
        }
        if (call.fault() != null) {
            throw GarageException.invalid("The arguments could not be read: " + call.fault()
                    + ". If they were cut off, send less at a time.");
        }
        checkArgumentNames(offer, call.input());
        return offer.binder().apply(call.input());
    }

    /** An MCP tool's schema accepts further names unless it says otherwise, as JSON Schema defines. */
    private static void checkArgumentNames(Offer offer, JsonNode arguments) {
        var schema = Json.read(offer.spec().schema(), JsonNode.class);
        boolean isClosed = offer.isBuiltIn()
                || (!schema.path("additionalProperties").booleanValue(true) && !schema.has("patternProperties"));
        var knownNames = schema.path("properties").propertyNames();
        for (String name : arguments.propertyNames()) {
            if (isClosed && !knownNames.contains(name)) {
                throw GarageException.invalid("The call was not run: the argument `" + Text.head(name, 100) + "` "
                        + NameSuggestions.describeUnknown(name, knownNames));
            }
        }
    }

    /** A count that the model chose, or its default, kept within bounds. */
    static int within(@Nullable Integer asked, int byDefault, int least, int most) {
        return asked == null ? byDefault : Math.clamp(asked, least, most);
    }

    private static ObjectNode schema(Type type) {
        var schema = Json.object();
        if (type instanceof ParameterizedType list) {
            return schema.put("type", "array").set("items", schema(list.getActualTypeArguments()[0]));
        }
        var plain = (Class<?>) type;
        if (plain == ObjectNode.class) {
            return schema.put("type", "object");
        }
        if (plain.isEnum()) {
            return schema.put("type", "string").set("enum", Json.tree(plain.getEnumConstants()));
        }
        if (!plain.isRecord()) {
            return schema.put("type", plain.getSimpleName().toLowerCase(Locale.ROOT)); // String, Integer or Boolean.
        }
        var properties = schema.put("type", "object").putObject("properties");
        for (var component : plain.getRecordComponents()) {
            var renamed = component.getAccessor().getAnnotation(JsonProperty.class);
            var about = component.getAnnotation(About.class);
            String name = renamed == null ? component.getName() : renamed.value();
            var property = schema(component.getGenericType());
            properties.set(name, about == null ? property : property.put("description", about.value()));
            if (Json.isRequired(component)) {
                schema.withArrayProperty("required").add(name);
            }
        }
        return schema;
    }
}
