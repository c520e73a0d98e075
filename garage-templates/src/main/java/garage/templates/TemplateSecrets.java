package garage.templates;

import garage.core.GarageException;
import garage.core.Secret;
import garage.core.SecretDetector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Masks the secrets of a template document for a reply, and restores them when the document is sent back. */
final class TemplateSecrets {
    /** An empty value, or a placeholder with at most a scheme such as {@code Bearer} before it. */
    private static final Pattern NO_LITERAL =
            Pattern.compile("|(?:(?:Bearer|Basic|token) )?\\{(?:param|env):[\\w.-]++}");

    /**
     * A string field that may hold a secret.
     *
     * @param path names it in an error
     * @param key identifies it across versions of the document. It includes the URL or command that receives the
     *     secret, so that a stored secret cannot be redirected by someone who cannot read it
     */
    private record Field(String path, String key, String value, UnaryOperator<String> masker, Consumer<String> setter) {
        String getMaskedValue() {
            return masker.apply(value);
        }

        /** Whether the mask stands where a secret would, and is not other text such as {@code echo '*** done'}. */
        boolean containsMask() {
            String probe = "Pr0be".repeat(8);
            String probed = value.replace(Secret.MASK, probe);
            return value.contains(Secret.MASK)
                    && (getMaskedValue().equals(Secret.MASK)
                            ? value.equals(Secret.MASK)
                            : masker.apply(probed).split(probe, -1).length < probed.split(probe, -1).length);
        }
    }

    private final List<Field> fields = new ArrayList<>();

    private TemplateSecrets(JsonNode document) {
        forEachItem(document, "params", (path, param) -> {
            if (param.path("secret").asBoolean(false)) {
                add(param, path, "default", "params " + param.path("name"), _ -> Secret.MASK);
            }
        });
        addValues(document.path("env"), "env", "env");
        forEachItem(document, "repos", (path, repo) -> add(repo, path, "url", "clone", SecretDetector::maskUrl));
        forEachItem(document, "steps", (path, step) -> {
            add(step, path, "repo", "clone", SecretDetector::maskUrl);
            add(step, path, "command", "shell", SecretDetector::mask);
        });
        forEachItem(document, "mcp", this::addServer);
        add(document.at("/deliverable/verify"), "deliverable.verify", "command", "verify", SecretDetector::mask);
        document.at("/box/env").forEachEntry((name, variable) -> {
            if (variable.path("secret").asBoolean(false)) {
                add(variable, "box.env." + name, "default", "box " + name, _ -> Secret.MASK);
            }
        });
    }

    /** Returns a copy with {@link Secret#MASK} in place of each literal secret. */
    static ObjectNode mask(ObjectNode document) {
        var copy = document.deepCopy();
        new TemplateSecrets(copy).fields.forEach(field -> field.setter().accept(field.getMaskedValue()));
        return copy;
    }

    /**
     * Replaces each masked field of {@code document} with its value in {@code stored}. Several fields with the same
     * masked text are matched in order.
     *
     * @throws GarageException if a field has a mask, and {@code stored} has no field that reads the same
     */
    static void restore(ObjectNode document, @Nullable ObjectNode stored) {
        var storedValues = new HashMap<List<String>, Deque<String>>();
        if (stored != null) {
            for (var field : new TemplateSecrets(stored).fields) {
                storedValues
                        .computeIfAbsent(List.of(field.key(), field.getMaskedValue()), _ -> new ArrayDeque<>())
                        .add(field.value());
            }
        }
        for (var field : new TemplateSecrets(document).fields) {
            var candidates = storedValues.get(List.of(field.key(), field.value()));
            if (candidates != null) {
                field.setter().accept(candidates.size() > 1 ? candidates.remove() : candidates.element());
            } else if (field.containsMask()) {
                throw GarageException.invalid("`" + field.path() + "` has " + Secret.MASK
                        + ", but the stored template has no value to keep there; send the real one");
            }
        }
    }

    private void addServer(String path, JsonNode server) {
        String key = "mcp " + server.path("provider") + " "
                + SecretDetector.maskUrl(server.path("url").asString(""))
                + SecretDetector.mask(server.path("command").asString(""));
        add(server, path, "url", key, SecretDetector::maskUrl);
        add(server, path, "command", key, SecretDetector::mask);
        addValues(server.path("env"), path + ".env", key + " env");
        if (server.path("args") instanceof ArrayNode arguments) {
            for (int index = 0; index < arguments.size(); index++) {
                int argumentIndex = index;
                if (arguments.get(index).isString()) {
                    fields.add(new Field(
                            path + ".args[" + index + "]",
                            key + " argument " + index + " of " + arguments.size(),
                            arguments.get(index).stringValue(),
                            TemplateSecrets::maskValue,
                            value -> arguments.set(argumentIndex, value)));
                }
            }
        }
        forEachItem(server, "identities", (identityPath, identity) -> {
            String identityKey = key + " identity " + identity.path("name");
            add(identity, path + "." + identityPath, "token", identityKey, TemplateSecrets::maskValue);
            addValues(identity.path("headers"), path + "." + identityPath + ".headers", identityKey + " header");
        });
    }

    private void addValues(JsonNode object, String path, String key) {
        object.propertyNames().forEach(name -> add(object, path, name, key, TemplateSecrets::maskValue));
    }

    private void add(JsonNode parent, String path, String name, String key, UnaryOperator<String> masker) {
        if (parent instanceof ObjectNode object && object.path(name).isString()) {
            fields.add(new Field(
                    path + "." + name,
                    key + " " + name,
                    object.get(name).stringValue(),
                    masker,
                    value -> object.put(name, value)));
        }
    }

    private static void forEachItem(JsonNode parent, String name, BiConsumer<String, JsonNode> action) {
        var items = parent.path(name);
        for (int index = 0; items.isArray() && index < items.size(); index++) {
            action.accept(name + "[" + index + "]", items.get(index));
        }
    }

    private static String maskValue(String value) {
        return NO_LITERAL.matcher(value).matches() ? value : Secret.MASK;
    }
}
