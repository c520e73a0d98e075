// The person's standing orders for a project: the policy, the doctrine and the brief.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { json, plural, words } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { button, toast } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { jsonField, textarea } from "../ui/form.js";
import { markdown } from "../ui/markdown.js";
import { badge, entries, facts, section } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function policy(id, signal) {
  const load = () =>
    Promise.all([
      api("GET /workspaces/{id}/policy", { id }),
      api("GET /workspaces/{id}/policy/state", { id }),
      api("GET /policies"),
    ]);
  const edit = (/** @type {Api.Policy} */ current) =>
    ask(
      "Edit the policy",
      jsonField("document", current, "What is left out is as in the standard policy."),
      "Save",
      (values) => api("PUT /workspaces/{id}/policy", { id }, values.json("document")),
    );
  const reset = () =>
    confirm("Reset the policy?", "The project goes back to the namespace's policy.", "Reset", () =>
      api("DELETE /workspaces/{id}/policy", { id }),
    );
  const apply = (/** @type {string} */ name) =>
    api("POST /workspaces/{id}/policy/apply", { id }, { name }).then(() => toast("Applied"));
  const bounds = (/** @type {Api.Policy} */ { workerDefault, ceiling, limits }) =>
    json([workerDefault, ceiling, limits]);
  return region(signal, load, ([current, { roles }, { policies }]) => [
    section(
      "In force",
      h(
        "div.card",
        {},
        facts({
          "Workers may": envelope(current.workerDefault),
          "At most": envelope(current.ceiling),
          Limits: limits(current),
          ...Object.fromEntries(
            Object.entries(current.checkout ?? {}).map(([name, value]) => [
              words(name.replace("Command", " command")),
              h("code", {}, value),
            ]),
          ),
        }),
      ),
      can("run") && [button("Reset", reset), button("Edit", () => edit(current))],
    ),
    section(
      "Ready policies",
      entries(Object.entries(policies), ([name, ready]) => ({
        head: h("strong", {}, words(name)),
        body: h("small", {}, `Workers may at most ${envelope(ready.ceiling)}. ${limits(ready)}.`),
        actions:
          bounds(ready) === bounds(current)
            ? badge("In force", "good")
            : can("run") &&
              Object.assign(
                button("Apply", () => apply(name)),
                { ariaLabel: `Apply ${name}` },
              ),
      })),
    ),
    section(
      "What would start now",
      table(roles, [
        ["Role", (each) => words(each.role)],
        [
          "Model",
          (each) =>
            subject(
              each.ready[0] ?? (each.chain.length ? "None is ready" : "The namespace's model"),
              each.chain.length > 0 && `${each.chain.join(", then ")} · ${each.because}`,
            ),
          "main",
        ],
      ]),
    ),
  ]);
}

/** @param {Api.WorkerEnvelope} [leeway] */
const envelope = ({ write, network, commit, deny = [] } = {}) =>
  [
    write === "none" ? "only read" : "change their own copy",
    commit && "commit",
    network ? "use the network" : "no network",
    ...deny.map((start) => `never run ${start}`),
  ]
    .filter(Boolean)
    .join(", ");

/** @param {Api.Policy} policy */
const limits = ({ limits: { maxWorkers = 0, turnMinutes = 0 } = {} }) =>
  `${plural(maxWorkers, "worker")} at once, ${plural(turnMinutes, "minute")} a turn`;

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function papers(id, signal) {
  /**
   * @param {"doctrine" | "brief"} name
   * @param {string} purpose
   */
  function paper(name, purpose) {
    const edit = (/** @type {string} */ value) =>
      ask(
        `Edit the ${name}`,
        textarea("text", "Markdown", { value, class: "source prose", rows: 18, required: true }, purpose),
        "Save",
        (values) => api(`PUT /workspaces/{id}/seat/${name}`, { id }, { text: values.exact("text") }),
      );
    return region(
      signal,
      () => api(`GET /workspaces/{id}/seat/${name}`, { id }),
      ({ text }) =>
        section(
          words(name),
          [h("p.muted", {}, purpose), h("div.card", {}, markdown(text))],
          can("run") && button(`Edit the ${name}`, () => edit(text)),
        ),
    );
  }
  return [paper("doctrine", "It governs the seat."), paper("brief", "Each worker is told this before its task.")];
}
