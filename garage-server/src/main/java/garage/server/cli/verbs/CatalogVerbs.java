package garage.server.cli.verbs;

import static garage.server.cli.verbs.View.card;
import static garage.server.cli.verbs.View.says;
import static garage.server.cli.verbs.View.table;

/** The verbs for what work starts from: repos and templates. */
final class CatalogVerbs {
    private CatalogVerbs() {}

    static Group repos() {
        var name = Input.text("NAME", "name", "The repo's name.");
        return Group.of(
                """
                garage repos add shop --path /srv/git/shop --test "npm test" --template node
                garage repos list
                garage repos show shop
                garage repos remove shop
                """,
                Verb.of(
                        "list",
                        "List the repos.",
                        "GET /repos",
                        table(
                                "/repos",
                                Column.text("Name", "/name"),
                                Column.text("Base", "/default_base"),
                                Column.prose("Tests", "/default_test_command"),
                                Column.prose("Description", "/description"))),
                Verb.of(
                        "show",
                        "Show a repo.",
                        "GET /repos/{name}",
                        card(
                                Column.text("Name", "/name"),
                                Column.text("Description", "/description"),
                                Column.text("Source", "/source"),
                                Column.text("Base", "/default_base"),
                                Column.text("Template", "/template"),
                                Column.text("Tests", "/default_test_command"),
                                Column.text("Also allows", "/allowed_test_command_patterns")),
                        name),
                Verb.of(
                        "add",
                        "Register a repo, or replace it. Needs admin.",
                        "POST /repos",
                        says("Registered {name}."),
                        name,
                        Input.text("--path DIR", "path", "Its absolute path on the server."),
                        Input.text("--url URL", "url", "Or where to clone it from."),
                        Input.text("--auth github|none", "auth", "github asks the token service."),
                        Input.text("--description TEXT", "description", "What callers see."),
                        Input.text("--base REF", "default_base", "What work starts from (default: HEAD)."),
                        Input.text("--test CMD", "test_command", "The test command (default: detected)."),
                        Input.list(
                                "--allow-test REGEX",
                                "allowed_test_commands",
                                "Test commands that a caller may choose."),
                        Input.flag("--test-network", "test_network", "Let the tests reach public hosts."),
                        Input.text("--template NAME", "template", "Installs the dependencies."),
                        Input.pairs("--param", "params", "A param of the template."),
                        Input.pairs("--route", "routing", "The profile for small, medium or large."),
                        Input.text("--escalate-to PROFILE", "escalate_to", "The stronger profile.")),
                Verb.of(
                        "remove",
                        "Unregister a repo. Needs admin.",
                        "DELETE /repos/{name}",
                        says("Removed {name}."),
                        name));
    }

    static Group templates() {
        var name = Input.text("NAME", "name", "The template's name.");
        var rows = table(
                "/templates",
                Column.text("Name", "/name"),
                Column.prose("Params", "/params"),
                Column.prose("Description", "/description"));
        return Group.of(
                """
                garage templates check slides.json && garage templates put slides slides.json
                garage templates catalog
                garage templates show slides > slides.json
                garage templates delete slides
                """,
                Verb.of("catalog", "List the templates that a server offers you.", "GET /templates", (reply, call) -> {
                    rows.show(reply, call);
                    reply.path("problems")
                            .forEach(problem -> call.terminal()
                                    .note(problem.path("name").asString("") + ": "
                                            + problem.path("message").asString("")));
                }),
                Verb.of(
                        "show",
                        "Print a server's template.",
                        "GET /templates/{name}",
                        View.document("/template"),
                        name),
                Verb.doing(
                        "put",
                        "Store a template on a server, or replace it.",
                        call -> call.show(call.sendDocument("PUT /templates/{name}"), says("Stored {name}.")),
                        name,
                        Input.text("FILE", "file", "Its JSON, or - for stdin.")),
                Verb.of(
                        "delete",
                        "Delete a template that is stored on a server.",
                        "DELETE /templates/{name}",
                        says("Deleted {name}."),
                        name));
    }
}
