import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cost, count, plural, tokens } from "../lib/format.js";
import { namespaceId, namespaceUrl } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { iconButton, newButton, toast } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { amount, checkbox, columns, form, input, select, textarea } from "../ui/form.js";
import { heading, section, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { keyTable, newKey } from "./keys.js";

/** @type {Record<Exclude<keyof Api.Limits, "period">, string>} */
const LIMITS = {
  max_cost_usd: "Spend in dollars",
  max_tokens: "Tokens",
  max_running: "Turns at once",
  max_sessions: "Sessions and tasks",
  max_disk_mb: "Disk in MB",
  max_memory_mb: "Memory in MB",
  requests_per_minute: "Requests a minute",
};

/** @type {Record<keyof Api.TemplateGrants, string>} */
const GRANTS = {
  env: "Environment variables",
  params: "Managed params",
  paths: "Host folders to copy from",
  repos: "Repositories to get tokens for",
};

/** @param {Visit} visit */
export const namespaces = ({ signal }) =>
  h(
    "div.page",
    {},
    heading("Namespaces", "Each tenant has its own data, keys and limits.", newButton("New namespace", create)),
    region(
      signal,
      () => api("GET /namespaces"),
      (found) =>
        table(found.namespaces, [
          ["Namespace", (each) => subject(each.name, each.id, href("namespaces", each.id)), "main"],
          ["Sessions", (each) => count(each.session_count), "end"],
          ["Tokens", tokens, "end minor"],
          ["Cost", cost, "end"],
          ["Created", (each) => !each.is_default && time(each.created_at), "end minor"],
        ]),
    ),
  );

function create() {
  const fields = input("name", "Name", { required: true, placeholder: "Acme" }, "Its id is made from this.");
  ask("New namespace", fields, "Create", async (values) =>
    go("namespaces", (await api("POST /namespaces", {}, { name: values.text("name") })).id),
  );
}

/** @param {Visit} visit */
export async function namespace({ id, signal }) {
  const [found, limits, grants] = await Promise.all([
    api("GET /namespaces/{id}", { id }),
    api("GET /namespaces/{id}/limits", { id }),
    api("GET /namespaces/{id}/grants", { id }),
  ]);
  const about = [id, plural(found.session_count, "session"), `${tokens(found)} tokens`, cost(found)];
  return h(
    "div.page",
    {},
    heading(
      found.name,
      about.map((fact) => h("span", {}, fact)),
      id !== namespaceId() && h("a.button", { href: namespaceUrl(id) }, "Switch to it"),
      !found.is_default && iconButton("trash", "Delete the namespace", () => remove(id)),
    ),
    section("Limits", h("div.card", {}, limitsForm(id, limits))),
    section(
      "Keys",
      region(
        signal,
        () => api("GET /namespaces/{id}/keys", { id }),
        ({ data }) => keyTable(data),
      ),
      newButton("New key", () => newKey(id)),
    ),
    section("What its own templates may use", h("div.card", {}, grantsForm(id, grants))),
  );
}

/**
 * @param {string} id
 * @param {Api.Limits} limits
 */
function limitsForm(id, limits) {
  const names = /** @type {(keyof typeof LIMITS)[]} */ (Object.keys(LIMITS));
  const [dollars, tokenCap, ...others] = names.map((name) =>
    amount(name, LIMITS[name], {
      value: limits[name],
      placeholder: "No limit",
      step: name === "max_cost_usd" && "any",
    }),
  );
  /** @type {import("../ui/form.js").Option[]} */
  const periods = [
    ["total", "In all"],
    ["month", "Each month"],
    ["day", "Each day"],
  ];
  const fields = [
    columns(dollars, tokenCap, select("period", "Spend and tokens are counted", periods, { value: limits.period })),
    columns(others),
  ];
  return form(fields, "Save limits", async (values) => {
    const caps = Object.fromEntries(names.map((name) => [name, values.number(name)]));
    await api("PUT /namespaces/{id}/limits", { id }, { ...caps, period: values.text("period") });
    toast("The limits are saved");
  });
}

/**
 * @param {string} id
 * @param {Api.TemplateGrants} grants
 */
function grantsForm(id, grants) {
  const names = /** @type {(keyof typeof GRANTS)[]} */ (Object.keys(GRANTS));
  const fields = names.map((name) =>
    textarea(name, GRANTS[name], { rows: 2, value: grants[name]?.join("\n"), placeholder: "One a line" }),
  );
  return form(columns(fields), "Save grants", async (values) => {
    await api(
      "PUT /namespaces/{id}/grants",
      { id },
      Object.fromEntries(names.map((name) => [name, values.lines(name)])),
    );
    toast("The grants are saved");
  });
}

/** @param {string} id */
function remove(id) {
  const consequence = [
    "Its keys are revoked, and its work is stopped.",
    checkbox("data", "Delete its workspaces, ledger and audit log too"),
    input("id", `Type ${id} to confirm`, { required: true, pattern: id }),
  ];
  confirm("Delete this namespace?", consequence, "Delete", async (values) => {
    await api("DELETE /namespaces/{id}", { id, data: values.flag("data") });
    if (id === namespaceId()) {
      location.assign(`${namespaceUrl("default")}#/namespaces`);
    } else {
      go("namespaces");
    }
  });
}
