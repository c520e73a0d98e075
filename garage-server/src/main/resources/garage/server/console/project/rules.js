import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { legible } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { ruleCard } from "../session/question.js";
import { iconButton, newButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { checkbox, input, select } from "../ui/form.js";
import { empty, entries, section, status, time } from "../ui/parts.js";
import { region } from "../ui/region.js";

const EVERY_PROJECT = "*";

/** @type {import("../ui/form.js").Option[]} */
const SETTINGS = [
  ["never", "Never: refuse it"],
  ["ask", "Ask: each time"],
  ["allow", "Allow: with no approval"],
];

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function rules(id, signal) {
  /** @param {Api.Rules} found */
  function render({ rules: all }) {
    const inForce = all.filter((rule) => rule.setting);
    return [
      all.map((rule) => rule.pending && ruleCard(rule)),
      section(
        "In force",
        inForce.length
          ? entries(inForce, (rule) => ({
              head: [status(rule.setting ?? ""), h("code", {}, legible(rule.match))],
              body: h(
                "small",
                {},
                `Set by ${rule.byPerson ? rule.by : "the seat"}${rule.project === EVERY_PROJECT ? " for every project" : ""}, `,
                time(rule.at),
              ),
              // While one is pending, deleting would only refuse the request.
              actions: can("run") && !rule.pending && iconButton("trash", "Delete the rule", () => remove(rule)),
            }))
          : empty(
              "shield",
              "No rules",
              "A rule allows, forbids or asks about a tool for every agent here. The seat can tighten one, but only you can loosen it.",
            ),
        can("run") && newButton("New rule", () => add(id)),
      ),
    ];
  }
  return region(signal, () => api("GET /workspaces/{id}/rules", { id }), render, { live: true });
}

/** @param {string} id */
function add(id) {
  const fields = [
    input(
      "match",
      "Tool and pattern",
      { required: true, class: "mono", placeholder: "Bash(git push:*)" },
      "Or Edit(deploy/*), or WebFetch. A rule for the same pattern is replaced.",
    ),
    select("setting", "Setting", SETTINGS),
    checkbox("everywhere", "For every project"),
  ];
  ask("New rule", fields, "Set", (values) => {
    const body = { match: values.text("match"), setting: values.text("setting") };
    return values.flag("everywhere") ? api("POST /rules", {}, body) : api("POST /workspaces/{id}/rules", { id }, body);
  });
}

/** @param {Api.Rule} rule */
const remove = ({ id: rule, project: id, match }) =>
  confirm(
    id === EVERY_PROJECT ? "Delete this rule for every project?" : "Delete this rule?",
    h("code", {}, legible(match)),
    "Delete",
    () =>
      id === EVERY_PROJECT
        ? api("DELETE /rules/{rule}", { rule })
        : api("DELETE /workspaces/{id}/rules/{rule}", { id, rule }),
  );
