import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { cost, tokens } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, ownerOf, remember, sessionHref } from "../lib/links.js";
import { MODES } from "../session/composer.js";
import { profileOptions } from "../session/details.js";
import { button, newButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { checkbox, columns, paramFields, searchBox, select, textarea } from "../ui/form.js";
import { empty, heading, status, time } from "../ui/parts.js";
import { listing } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { segments } from "../ui/tabs.js";

/** @type {[string, string][]} */
const FILTERS = [
  ["", "All"],
  ["needs_input", "Needs input"],
  ["busy", "Working"],
  ["idle", "Idle"],
  ["error", "Error"],
];

/** @param {Visit} visit */
export function sessions({ query, signal }) {
  const list = listing(
    signal,
    async (/** @type {Api.Params} */ page) => {
      const state = query.get("state") ?? "";
      const filter =
        state === "needs_input" ? { needs_input: true } : { state, needs_input: state ? false : undefined };
      const found = await api("GET /sessions", { ...page, ...filter, q: query.get("q") ?? "" });
      await entitle(found.sessions);
      return { items: found.sessions, total: found.total };
    },
    (found) => (found.length ? sessionTable(found) : nothing()),
    { live: true },
  );
  const nothing = () =>
    empty(
      "chat",
      query.size ? "No session matches" : "No sessions yet",
      "A session is a conversation with an agent in a sandboxed workspace.",
      can("run") && button("Start a session", () => newSession()),
    );
  const filter = (/** @type {string} */ name, /** @type {string} */ value) => {
    remember(query, name, value);
    list.restart();
  };
  const search = searchBox("Filter by title or id", query.get("q"), (text) => filter("q", text));
  return h(
    "div.page",
    {},
    heading("Sessions", "Latest activity first.", can("run") && newButton("New session", () => newSession())),
    h(
      "div.row",
      {},
      search,
      segments("State", FILTERS, query.get("state") ?? "", (state) => filter("state", state)),
    ),
    list,
  );
}

/**
 * Gives the session of an agent, a room or a seat the name that people know it by.
 * @param {Api.Session[]} all
 */
export async function entitle(all) {
  const any = (/** @type {string} */ owner) => all.some(({ id }) => ownerOf(id) === owner);
  const owners = await Promise.all([
    any("agent") ? api("GET /agents").then(({ agents }) => agents) : [],
    any("room") ? api("GET /rooms").then(({ rooms }) => rooms) : [],
    any("seat") ? api("GET /projects").then(({ projects }) => projects) : [],
  ]);
  const names = new Map(owners.flat().map(({ id, name }) => [id, name]));
  for (const session of all) {
    const project = ownerOf(session.id) === "seat" && names.get(session.workspace_id);
    session.title = project ? `The seat of ${project}` : (names.get(session.id) ?? session.title);
  }
}

/** @param {Api.Session[]} all */
export function sessionTable(all) {
  const note = (/** @type {Api.Session} */ each) =>
    each.error ?? [each.task_type && `Task: ${each.task_type}`, each.title && each.id].filter(Boolean).join(" · ");
  return table(all, [
    ["Session", (each) => subject(each.title ?? each.id, note(each), sessionHref(each)), "main"],
    ["State", (each) => status(each.needs_input ? "needs_input" : each.state === "busy" ? "working" : each.state)],
    ["Tokens", tokens, "end minor"],
    ["Cost", cost, "end minor"],
    ["Activity", (each) => time(each.last_activity), "end minor"],
  ]);
}

export async function newSession(template = "") {
  const [{ templates }, profiles] = await Promise.all([api("GET /templates"), profileOptions()]);
  const params = h("div.outlet", {});
  const showParams = (/** @type {string} */ name) =>
    fill(params, paramFields(templates.find((each) => each.name === name)?.params ?? []));
  showParams(template);
  const fields = [
    textarea("text", "First message", { rows: 4, placeholder: "What should the agent do?" }),
    select("template", "Workspace", [["", "An empty folder"], ...templates.map((each) => each.name)], {
      value: template,
      onchange: (event) => showParams(event.target.value),
    }),
    params,
    columns(select("profile", "Model", [["", "The default"], ...profiles]), select("mode", "Permissions", MODES)),
    checkbox("checkpoints", "Keep checkpoints, to see changes and to rewind", true),
  ];
  let id = ""; // Set once it is made, so that a refused first message can be sent again without making a second.
  ask("New session", fields, "Start", async (values) => {
    const body = {
      template: values.text("template"),
      params: values.text("template") && values.under("param."),
      profileId: values.text("profile"),
      permissionMode: values.text("mode"),
      checkpoints: values.flag("checkpoints"),
    };
    id ||= (await api("POST /sessions", {}, body)).id;
    if (values.text("text")) {
      await api("POST /sessions/{id}/messages", { id }, { text: values.text("text") });
    }
    go("sessions", id);
  });
}
