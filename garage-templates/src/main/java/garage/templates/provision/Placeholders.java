package garage.templates.provision;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import garage.core.GarageException;
import garage.core.Json;
import garage.core.Redactor;
import garage.core.Secret;
import garage.core.SecretDetector;
import garage.templates.Entry;
import garage.templates.Template;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Fills {@code {param:NAME}} and {@code {env:NAME}} in one pass, and keeps track of whose text went where. */
final class Placeholders {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(param|env):(" + Template.PARAM_NAME + ")}");
    private static final int MAX_FILLED_CHARS = 16 << 20;
    /** Hiding every "1" and "no" would leave a message unreadable. Secrets are hidden at any length. */
    private static final int SHORTEST_HIDDEN = 4;
    /** A shorter value from the server's environment is a setting, such as a version number. */
    private static final int MIN_SERVER_SECRET_LENGTH = 8;

    /**
     * @param trustedLength how much of its start the operator or an admin wrote
     * @param holdsServerValue whether the server's environment or a managed param went into it
     */
    record Filled(String text, boolean trusted, int trustedLength, boolean holdsServerValue) {}

    private enum Owner {
        TEMPLATE,
        CALLER,
        SERVER
    }

    private record Value(String text, Owner owner) {}

    private final Entry.Usable entry;
    private final Params params;
    private final Grants grants;
    private final Map<String, String> environment;
    private final Map<String, Value> values = new TreeMap<>();
    private final Redactor redactor;
    private final Set<Secret> secrets = new HashSet<>();
    private final Set<Secret> stepServerValues = new HashSet<>();
    private final Set<Secret> publishedValues = new HashSet<>();
    private long filledChars;
    private boolean stepsHaveServerValues;

    Placeholders(Entry.Usable entry, Params params, Grants grants, Map<String, String> environment, Redactor redactor) {
        this.entry = entry;
        this.params = params;
        this.grants = grants;
        this.environment = environment;
        this.redactor = redactor;
        var declared = Json.orNone(entry.template().params());
        for (var param : declared) {
            if (param.fallback() != null) {
                values.put(param.name(), new Value(param.fallback(), Owner.TEMPLATE));
            }
        }
        // A form that was filled from a listing submits the mask of a secret default.
        var secretNames = declared.stream()
                .filter(Template.Param::hidden)
                .map(Template.Param::name)
                .collect(toSet());
        Secret.revealValues(params.given()).forEach((name, text) -> {
            if (!(secretNames.contains(name) && text.equals(Secret.MASK))) {
                values.put(name, new Value(text, Owner.CALLER));
            }
        });
        Params.managedFor(entry, grants, params.managed())
                .forEach((name, text) -> values.put(name, new Value(text.reveal(), Owner.SERVER)));
        String missing = declared.stream()
                .filter(param -> Boolean.TRUE.equals(param.required()) && !values.containsKey(param.name()))
                .map(Template.Param::name)
                .collect(joining(", "));
        if (!missing.isEmpty()) {
            throw GarageException.invalid("`params` must have " + missing);
        }
        declared.stream()
                .filter(Template.Param::hidden)
                .flatMap(param -> Stream.ofNullable(values.get(param.name())))
                .forEach(value -> {
                    redactor.add(value.text());
                    secrets.add(Secret.of(value.text()));
                });
    }

    /** Every param's value, used or not. */
    Map<String, String> all() {
        var all = new TreeMap<String, String>();
        values.forEach((name, value) -> all.put(name, value.text()));
        return all;
    }

    /**
     * Returns the values to mask in the workspace's output: secret params, values that are recognizably secret, and
     * the server's values that only the steps were given.
     */
    Set<Secret> getSecrets() {
        var all = new HashSet<>(stepServerValues);
        all.removeAll(publishedValues);
        all.addAll(secrets);
        return Set.copyOf(all);
    }

    /** For a field whose text the agent is meant to see, such as the system prompt or a variable. */
    String text(String field) {
        PLACEHOLDER
                .matcher(field)
                .results()
                .map(this::findValue)
                .filter(Objects::nonNull)
                .forEach(value -> publishedValues.add(Secret.of(value.text())));
        return fill(field).text();
    }

    Filled fill(String field) {
        var text = new StringBuilder();
        int untrustedAt = entry.trusted() ? -1 : 0;
        boolean holdsServerValue = false;
        var found = PLACEHOLDER.matcher(field);
        while (found.find()) {
            var value = value(found);
            found.appendReplacement(text, "");
            if (untrustedAt < 0 && value.owner() == Owner.CALLER && !params.byAdmin()) {
                untrustedAt = text.length();
            }
            holdsServerValue |= value.owner() == Owner.SERVER;
            text.append(value.text());
        }
        found.appendTail(text);
        return new Filled(
                text.toString(), untrustedAt < 0, untrustedAt < 0 ? text.length() : untrustedAt, holdsServerValue);
    }

    ShellScript script(String command) {
        var used = PLACEHOLDER.matcher(command).results().map(this::value).toList();
        stepsHaveServerValues |= used.stream().anyMatch(value -> value.owner() == Owner.SERVER);
        used.stream()
                .filter(value -> value.owner() == Owner.SERVER
                        && value.text().length() >= MIN_SERVER_SECRET_LENGTH
                        && !SecretDetector.isAbsolutePath(value.text()))
                .forEach(value -> stepServerValues.add(Secret.of(value.text())));
        SecretDetector.findInText(command).forEach(this::addSecret);
        return ShellScript.of(
                List.of(PLACEHOLDER.split(command, -1)),
                used.stream().map(Value::text).toList());
    }

    /** Whether a step gets what the caller is not to see. A tenant's own template was granted what it uses. */
    boolean gaveStepsServerValues() {
        return stepsHaveServerValues && entry.trusted() && !params.byAdmin();
    }

    private Value value(MatchResult placeholder) {
        String name = placeholder.group(2);
        var value = findValue(placeholder);
        if (value == null) {
            throw GarageException.invalid(placeholder.group() + " has no value");
        }
        filledChars += value.text().length();
        if (value.text().indexOf('\0') >= 0 || filledChars > MAX_FILLED_CHARS) {
            throw GarageException.invalid(
                    placeholder.group() + " holds a NUL, or the values come to more than 16 million characters");
        }
        if (value.owner() == Owner.SERVER || value.text().length() >= SHORTEST_HIDDEN) {
            redactor.add(value.text());
        }
        if (value.owner() == Owner.SERVER || SecretDetector.isSecretName(name)) {
            SecretDetector.findInVariable(name, value.text()).forEach(this::addSecret);
        }
        return value;
    }

    private @Nullable Value findValue(MatchResult placeholder) {
        return placeholder.group(1).equals("param") ? values.get(placeholder.group(2)) : variable(placeholder.group(2));
    }

    private void addSecret(Secret secret) {
        secrets.add(secret);
        redactor.add(secret);
    }

    private @Nullable Value variable(String name) {
        if (!entry.trusted() && !Json.orNone(grants.env()).contains(name)) {
            throw GarageException.invalid(
                    "{env:" + name + "} is the server's; an admin can grant it to this namespace");
        }
        return environment.containsKey(name) ? new Value(requireNonNull(environment.get(name)), Owner.SERVER) : null;
    }
}
