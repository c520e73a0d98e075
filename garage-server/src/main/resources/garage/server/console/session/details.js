import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, cost, count, moment } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { button } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { input, select } from "../ui/form.js";
import { badge, facts, section, status } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/**
 * A session's settings, its roster, what it remembers having been allowed, and its spend.
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function details(id, signal) {
  const load = () =>
    Promise.all([
      api("GET /sessions/{id}", { id }),
      api("GET /sessions/{id}/agents", { id }),
      api("GET /sessions/{id}/permissions", { id }),
      api("GET /sessions/{id}/usage", { id }),
    ]);
  return region(
    signal,
    load,
    ([session, { agents }, { permissions }, { models }]) => [
      about(session),
      roster(id, agents),
      permissions.length > 0 && section("Remembered answers", grants(id, permissions)),
      models.length > 0 && section("Usage", modelUsage(models)),
    ],
    { live: id },
  );
}

/** @param {Api.ModelUsage[]} models */
export const modelUsage = (models) =>
  table(models, [
    ["Model", (row) => subject(row.model, row.provider_id), "main"],
    ["Calls", (row) => count(row.requests), "end"],
    ["In", (row) => compact(row.tokens_in), "end minor"],
    ["Of which cached", (row) => compact(row.tokens_cache_read), "end minor"],
    ["Out", (row) => compact(row.tokens_out), "end minor"],
    ["Cost", cost, "end"],
  ]);

/** @returns {Promise<import("../ui/form.js").Option[]>} */
export const profileOptions = async () =>
  (await api("GET /models/profiles")).profiles.map((profile) => [profile.id, profile.label]);

/** @param {Api.Session} session */
function about({ id, model_label, workspace, created_at, custom_credentials: own }) {
  async function changeModel() {
    const profiles = await profileOptions();
    const hint = profiles.length ? "A running turn is stopped." : "There are no profiles yet. Add one under Models.";
    ask("Change the model", select("profile", "Profile", profiles, { required: true }, hint), "Change", (values) =>
      api("POST /sessions/{id}/profile", { id }, { profile_id: values.text("profile") }),
    );
  }
  const values = facts({
    Id: h("code", {}, id),
    Model: model_label,
    "Own key": own && `${own.provider}, ending in ${own.last4}`,
    Workspace: h("code", {}, workspace),
    Created: moment(created_at),
  });
  return section("About", h("div.card", {}, values), can("run") && button("Change model", changeModel));
}

/**
 * @param {string} id
 * @param {Api.Agent[]} agents
 */
function roster(id, agents) {
  const fields = () => [
    input(
      "role",
      "Role",
      { required: true, placeholder: "reviewer" },
      "It becomes active, which stops a running turn.",
    ),
    input("label", "Name"),
  ];
  const add = () =>
    ask("Add an agent", fields(), "Add", (values) =>
      api("POST /sessions/{id}/agents", { id }, { role: values.text("role"), label: values.text("label") }),
    );
  const actions = (/** @type {Api.Agent} */ { id: agentId, active }) =>
    active
      ? badge("Active", "good")
      : can("run") && button("Make active", () => api("POST /sessions/{id}/agents/{agentId}", { id, agentId }));
  const list = table(agents, [
    ["Agent", (agent) => subject(agent.label, agent.role), "main"],
    ["Replies", (agent) => agent.turnCount, "end"],
    ["", actions, "end"],
  ]);
  return section("Agents", list, can("run") && button("Add agent", add));
}

/**
 * @param {string} id
 * @param {Api.Grants["permissions"]} permissions
 */
function grants(id, permissions) {
  const forget = (/** @type {string} */ key) => api("DELETE /sessions/{id}/permissions/{key}", { id, key });
  return table(permissions, [
    ["Call", ({ key }) => h("code.clip", { title: key }, key), "main"],
    ["Answer", (grant) => status(grant.status)],
    ["", ({ key }) => can("run") && button("Forget", () => forget(key)), "end"],
  ]);
}
