package garage.core;

import com.fasterxml.jackson.annotation.JsonAlias;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.jsonFormatVisitors.JsonFormatVisitorWrapper;
import tools.jackson.databind.jsonFormatVisitors.JsonObjectFormatVisitor;
import tools.jackson.databind.node.ObjectNode;

/** The JSON field names of record types. */
public final class JsonFields {
    private static final ClassValue<Set<String>> NAMES = new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            return collectNames(type);
        }
    };

    private JsonFields() {}

    /** Includes aliases and the fields of unwrapped components. */
    static Set<String> getNames(Class<?> type) {
        return NAMES.get(type);
    }

    /**
     * Lets a client send a resource back as it read it, by rewriting the fields of {@code body} that only
     * {@code viewType} has. One that {@code requestType} spells differently, as {@code permission_mode} and
     * {@code permissionMode}, is renamed, unless the body has both. The others are read-only, and are removed.
     */
    public static void convertViewFields(ObjectNode body, Class<?> requestType, Class<?> viewType) {
        var requestNames = getNames(requestType);
        for (String viewName : getNames(viewType)) {
            if (body.has(viewName) && !requestNames.contains(viewName)) {
                var value = body.remove(viewName);
                requestNames.stream()
                        .filter(name -> name.replace("_", "").equalsIgnoreCase(viewName.replace("_", "")))
                        .forEach(name -> body.putIfAbsent(name, value));
            }
        }
    }

    private static Set<String> collectNames(Class<?> type) {
        var names = new HashSet<String>();
        Json.MAPPER.acceptJsonFormatVisitor(type, new JsonFormatVisitorWrapper.Base() {
            @Override
            public JsonObjectFormatVisitor expectObjectFormat(JavaType objectType) {
                return new JsonObjectFormatVisitor.Base(getContext()) {
                    @Override
                    public void property(BeanProperty property) {
                        names.add(property.getName());
                        var alias = property.getAnnotation(JsonAlias.class);
                        if (alias != null) {
                            names.addAll(List.of(alias.value()));
                        }
                    }

                    @Override
                    public void optionalProperty(BeanProperty property) {
                        property(property);
                    }
                };
            }
        });
        return Set.copyOf(names);
    }
}
