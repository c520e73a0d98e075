import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { button, iconButton, newButton } from "../ui/buttons.js";
import { jsonCode } from "../ui/code.js";
import { ask, confirm } from "../ui/dialog.js";
import { input, jsonField } from "../ui/form.js";
import { callout, empty, heading } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { newSession } from "./sessions.js";

const STARTER = {
  description: "What it is for",
  params: [{ name: "TOPIC", required: true }],
  steps: [{ type: "shell", command: "echo {param:TOPIC} > topic.txt" }],
  deliverable: { required: true, extensions: ["md"] },
};

/** @param {Visit} visit */
export const templates = ({ signal }) =>
  h(
    "div.page",
    {},
    heading(
      "Templates",
      "A template fills a workspace, and is a type of task.",
      can("run") && newButton("New template", () => edit("", STARTER)),
    ),
    region(signal, () => api("GET /templates"), catalog),
  );

/** @param {Api.Templates} found */
const catalog = ({ templates: all, problems }) => [
  problems.map(({ name, source, message }) => callout("warning", h("strong", {}, name), ` (${source}): ${message}`)),
  all.length
    ? table(all, [
        ["Template", (each) => subject(each.name, each.description, href("templates", each.name)), "main"],
        ["Params", (each) => h("code", {}, each.params.map((param) => param.name).join(" ")), "minor"],
        ["Has", contents, "minor"],
      ])
    : empty("layers", "No templates", "Write one here, or put one in the server's templates folder."),
];

/** @param {Api.TemplateSummary} summary */
const contents = ({ repo_count, step_count, skill_count, mcp_count, has_system_prompt }) =>
  Object.entries({ repo: repo_count, step: step_count, skill: skill_count, "MCP server": mcp_count })
    .filter(([, number]) => number > 0)
    .map(([noun, number]) => plural(number, noun))
    .concat(has_system_prompt ? ["a prompt"] : [])
    .join(", ");

/** @param {Visit} visit */
export function template({ id: name, signal }) {
  const remove = () =>
    confirm(
      `Delete ${name}?`,
      "Only a template that was stored in this namespace can be deleted.",
      "Delete",
      async () => {
        await api("DELETE /templates/{name}", { name });
        go("templates");
      },
    );
  /** @param {Api.Template} found */
  const render = ({ template: document }) => [
    heading(
      name,
      String(document.description ?? ""),
      can("run") && [
        button("Start a session", () => newSession(name)),
        h("a.button", { href: `#/tasks/new?${new URLSearchParams({ type: name })}` }, "Submit a task"),
        button("Edit", () => edit(name, document)),
        iconButton("trash", "Delete the template", remove),
      ],
    ),
    jsonCode(document),
  ];
  return h(
    "div.page",
    {},
    region(signal, () => api("GET /templates/{name}", { name }), render),
  );
}

/**
 * @param {string} name
 * @param {Record<string, unknown>} document
 */
function edit(name, document) {
  const hint =
    "It is stored in this namespace, ahead of any other of that name. Secrets shown as *** must be typed again.";
  const fields = [
    input("name", "Name", { required: true, value: name }),
    jsonField("document", { ...document, name: undefined }, hint),
  ];
  ask(name ? `Edit ${name}` : "New template", fields, "Save", async (values) => {
    const saved = values.text("name") ?? "";
    await api("PUT /templates/{name}", { name: saved }, values.json("document"));
    go("templates", saved);
  });
}
