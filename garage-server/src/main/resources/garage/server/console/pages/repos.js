import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { iconButton, newButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { checkbox, columns, input, textarea } from "../ui/form.js";
import { empty, heading } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/** @param {Visit} visit */
export const repos = ({ signal }) =>
  h(
    "div.page",
    {},
    heading("Repositories", "Those that work may be delegated on.", can("admin") && newButton("Register", register)),
    region(signal, () => api("GET /repos"), list),
  );

/** @param {Api.Repos} found */
const list = ({ repos: all }) =>
  all.length
    ? table(all, [
        ["Repository", (repo) => subject(repo.name, repo.description), "main"],
        ["Base", (repo) => h("code", {}, repo.default_base), "minor"],
        ["Tests", (repo) => h("code", {}, repo.default_test_command), "minor"],
        ["Template", (repo) => repo.template, "minor"],
        ["", actions, "end"],
      ])
    : empty(
        "branch",
        "No repositories",
        "Once an admin has registered one, a task can change it and come back with a tested patch.",
      );

/** @param {Api.Repo} repo */
function actions({ name }) {
  const forget = () =>
    confirm(`Forget ${name}?`, "The repository itself is not touched.", "Forget", () =>
      api("DELETE /repos/{name}", { name }),
    );
  return h(
    "div.row",
    {},
    can("run") &&
      h("a.button", { href: `#/tasks/new?${new URLSearchParams({ type: "delegate", repo: name })}` }, "Delegate"),
    can("admin") && iconButton("trash", `Forget ${name}`, forget),
  );
}

function register() {
  const fields = [
    columns(
      input("name", "Name", { required: true }),
      input("default_base", "Base", { placeholder: "Its own branch" }),
    ),
    input("source", "Path or URL", { required: true }, "A folder on the server, or a URL to clone."),
    input("description", "Description"),
    columns(
      input("test_command", "Test command", { placeholder: "npm test" }),
      input("template", "Template for its setup"),
    ),
    textarea("allowed", "Other test commands that a caller may give", { rows: 2 }, "One pattern a line."),
    checkbox("test_network", "The tests may use the network"),
  ];
  ask("Register a repository", fields, "Register", (values) => {
    const plain = ["name", "default_base", "description", "test_command", "template"];
    return api(
      "POST /repos",
      {},
      {
        ...Object.fromEntries(plain.map((name) => [name, values.text(name)])),
        [values.text("source")?.startsWith("/") ? "path" : "url"]: values.text("source"),
        allowed_test_commands: values.lines("allowed"),
        test_network: values.flag("test_network"),
      },
    );
  });
}
