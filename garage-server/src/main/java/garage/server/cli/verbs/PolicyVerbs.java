package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;
import static garage.server.cli.verbs.View.value;

import java.util.List;

/** The verbs for policy and rules, which are one project's or the whole namespace's. */
final class PolicyVerbs {
    private static final Input PROJECT =
            Input.text("--project ID", "project", "A workspace's id (default: for all projects).");

    private PolicyVerbs() {}

    static Group policy() {
        return Group.of(
                """
                garage policy show --project $project > policy.json
                garage policy set policy.json --project $project
                garage policy apply frugal
                garage policy state --project $project
                garage policy presets
                garage policy reset --project $project
                """,
                verb("show", "Print the policy in force.", "GET /policy", View.document("")),
                Verb.doing(
                        "set",
                        "Replace the policy whole.",
                        call -> call.show(call.sendDocument(scoped("PUT /policy", call)), says("Stored the policy.")),
                        Input.text("FILE", "file", "Its JSON, or - for stdin."),
                        PROJECT),
                Verb.of("presets", "Print the ready policies.", "GET /policies", View.document("/policies")),
                verb(
                        "apply",
                        "Take a ready policy's envelopes and limits.",
                        "POST /policy/apply",
                        says("Applied {name}."),
                        Input.text("NAME", "name", "standard, survey, frugal or connected.")),
                verb(
                        "state",
                        "Show which model would start now, for each role.",
                        "GET /policy/state",
                        table(
                                "/roles",
                                Column.text("Role", "/role"),
                                Column.text("Chain", "/chain"),
                                Column.text("Ready", "/ready"),
                                Column.text("Ask", "/ask"),
                                Column.text("Because", "/because"))),
                verb(
                        "reset",
                        "Drop the policy, for the namespace's or else the default.",
                        "DELETE /policy",
                        says("Dropped the policy.")));
    }

    static Group rules() {
        return Group.of(
                """
                garage rules set "Bash(git push:*)" never
                garage rules list --project $project
                garage rules check "git push origin main" --project $project
                                garage rules refuse $rule --project $project
                garage rules delete $rule --project $project
                garage rules set "Edit(deploy/*)" ask --project $project
                garage rules check deploy/prod.yaml --tool Edit
                """,
                verb(
                        "list",
                        "List the rules, and what the seat has asked for.",
                        "GET /rules",
                        table(
                                "/rules",
                                Column.text("ID", "/id"),
                                Column.text("Project", "/project"),
                                Column.text("Setting", "/setting"),
                                Column.text("Pending", "/pending"),
                                Column.text("By", "/by"),
                                Column.text("Match", "/match"))),
                verb(
                        "set",
                        "Set a rule, or decide one that is pending. Prints its id.",
                        "POST /rules",
                        value("/rule/id"),
                        Input.text("MATCH", "match", "A tool, with an optional pattern in brackets."),
                        Input.text("allow|ask|never", "setting", "What a call that matches gets.")),
                verb(
                        "check",
                        "Print what the rules make of a call: allow, ask, never or unknown.",
                        "GET /rules/check?subject={subject}&tool={tool}",
                        value("/setting"),
                        Input.text("SUBJECT", "subject", "A command, a path or a URL."),
                        Input.text("--tool NAME", "tool", "The tool (default: Bash).")),
                verb(
                        "delete",
                        "Delete a rule.",
                        "DELETE /rules/{id}",
                        says("Deleted {id}."),
                        Input.text("ID", "id", "The rule's id.")),
                verb(
                        "refuse",
                        "Refuse the seat's pending change of a rule, and keep what is in force.",
                        "DELETE /rules/{id}/pending",
                        says("Refused the change of {id}."),
                        Input.text("ID", "id", "The rule's id.")));
    }

    private static Verb verb(String name, String about, String route, View view, Input... inputs) {
        return Verb.doing(name, about, call -> call.show(call.call(scoped(route, call)), view), inputs)
                .with(List.of(PROJECT));
    }

    /** An empty project, such as an unset "$project", is refused as a path and never comes to mean all of them. */
    private static String scoped(String route, Invocation call) {
        return call.values().has("project") ? route.replace(" /", " /workspaces/{project}/") : route;
    }
}
