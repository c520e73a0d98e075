package garage.server.cli.verbs;

import static garage.core.ErrorCode.NOT_ACTIVE;
import static java.util.stream.Collectors.joining;

import garage.core.GarageException;
import garage.core.Json;
import garage.server.client.Client;
import garage.server.client.Terminal;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A session's open slot, as it is put to a person. */
record Question(JsonNode slot) {
    private static final String ANSWER = "POST /sessions/{id}/slots/{slot}";
    private static final String YES = "(?i)y|yes|true";
    private static final String YES_OR_NO = YES + "|n|no|false";

    /** The open question with this id, or with no id the only one. */
    static JsonNode meant(JsonNode open, String idField, String id) {
        var found = open.valueStream()
                .filter(each -> id.isEmpty() || each.path(idField).asString("").equals(id))
                .toList();
        if (found.size() == 1) {
            return found.getFirst();
        }
        throw new GarageException(
                NOT_ACTIVE,
                found.isEmpty()
                        ? "No " + (id.isEmpty() ? "" : "such ") + "question is open"
                        : "Several questions are open. Give --question, with one of "
                                + found.stream()
                                        .map(each -> each.path(idField).asString(""))
                                        .collect(joining(", ")));
    }

    static boolean isYes(String line) {
        if (!line.strip().matches(YES_OR_NO)) {
            throw GarageException.invalid("Answer yes or no");
        }
        return line.strip().matches(YES);
    }

    /** The value of the option that has this value, label or number, and otherwise the line itself. */
    static String chosen(JsonNode options, String line) {
        var values = options.valueStream()
                .map(option ->
                        option.path("value").asString(option.path("label").asString("")))
                .toList();
        int at = values.indexOf(line.strip());
        at = at >= 0 ? at : options.findValuesAsString("label").indexOf(line.strip());
        at = at < 0 && line.strip().matches("\\d{1,4}") ? Integer.parseInt(line.strip()) - 1 : at;
        return at >= 0 && at < values.size() ? values.get(at) : line;
    }

    /** Nothing is cut or hidden, since a yes may run it. */
    static String describe(String subject, JsonNode options) {
        var text = new StringBuilder("? " + subject.strip().replace("\n", "\n  "));
        int number = 0;
        for (var option : options) {
            String about = option.path("description").asString("");
            text.append("\n  " + ++number + ". "
                    + Terminal.brief(option.path("label").asString("") + (about.isEmpty() ? "" : ": " + about)));
        }
        return Terminal.visible(text.toString());
    }

    String id() {
        return slot.path("slotId").asString("");
    }

    String subject() {
        var input = slot.path("input");
        if (!kind().equals("permission_request")) {
            return input.path("question").asString(input.path("message").asString(""));
        }
        return "Allow " + input.path("toolName").asString("") + "?"
                + input.path("toolInput")
                        .propertyStream()
                        .map(field -> "\n" + field.getKey() + ": "
                                + field.getValue()
                                        .asString(field.getValue().toString())
                                        .replace("\n", "\n  "))
                        .collect(joining());
    }

    String describe() {
        String help = text("helpText") + text("description");
        return describe(subject() + (help.isEmpty() ? "" : "\n" + help), slot.at("/input/options"))
                + Terminal.visible(hint());
    }

    boolean isSecret() {
        return kind().equals("secret");
    }

    /** Returns whether {@code line} would answer this request with yes. */
    boolean isApprovedBy(String line) {
        return isYesOrNo() && unlabelled(line).strip().matches(YES);
    }

    void decline(Client client, String session) {
        client.call(ANSWER, Json.object().put("id", session).put("slot", id()).put("action", "reject"));
    }

    JsonNode answer(Client client, String session, String line) {
        var reply = Json.object().put("id", session).put("slot", id());
        return client.call(
                ANSWER,
                isYesOrNo()
                        ? reply.put("allow", isYes(unlabelled(line)))
                        : reply.put("value", chosen(slot.at("/input/options"), line)));
    }

    private String hint() {
        if (isYesOrNo()) {
            return "\n  [" + labelled("yes") + "/" + labelled("no") + "]"
                    + (slot.at("/input/danger").asBoolean(false) ? " A yes cannot be undone." : "");
        }
        return switch (kind()) {
            case "info" -> "\n  [any line goes on]";
            case "secret" -> "\n  [a secret: it is not shown, and the agent never sees it]";
            default -> slot.at("/input/allowCustom").asBoolean(false) ? "\n  [a number, or your own words]" : "";
        };
    }

    private String labelled(String word) {
        String label = Terminal.brief(text(word + "Label"));
        return label.isEmpty() || label.equalsIgnoreCase(word) ? word : word + " (" + label + ")";
    }

    /** The word that a card's label stands for. The agent chose the labels, so none can turn a no into a yes. */
    private String unlabelled(String line) {
        return line.isBlank() || line.strip().matches(YES_OR_NO)
                ? line
                : Stream.of("no", "yes")
                        .filter(word -> text(word + "Label").equalsIgnoreCase(line.strip()))
                        .findFirst()
                        .orElse(line);
    }

    private String text(String field) {
        return slot.path("input").path(field).asString("");
    }

    boolean isYesOrNo() {
        return kind().equals("permission_request") || kind().equals("confirm");
    }

    private String kind() {
        return slot.path("renderer").asString("");
    }
}
