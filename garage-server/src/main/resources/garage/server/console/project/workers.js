import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { href, sessionHref } from "../lib/links.js";
import { profileOptions } from "../session/details.js";
import { button, newButton } from "../ui/buttons.js";
import { output } from "../ui/code.js";
import { ask } from "../ui/dialog.js";
import { columns, input, select, textarea } from "../ui/form.js";
import { badge, empty, entries, facts, fold, section, status, time } from "../ui/parts.js";
import { listing, region } from "../ui/region.js";

/** @type {import("../ui/form.js").Option[]} */
const ROLES = [
  ["builder", "Builder: changes files"],
  ["scout", "Scout: only reads"],
];

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function workers(id, signal) {
  const field = region(
    signal,
    () => api("GET /workspaces/{id}/workers", { id }),
    ({ agents }) =>
      agents.length
        ? entries(agents, (worker) => describe(id, worker))
        : empty(
            "branch",
            "Nobody is at work",
            "A worker gets a private copy of the project, and comes back with a patch that only you apply.",
          ),
    { live: true },
  );
  const reports = listing(
    signal,
    async (/** @type {Api.Params} */ page) => ({
      items: (await api("GET /workspaces/{id}/seat/reports", { ...page, id })).reports,
    }),
    (found) =>
      found.length
        ? entries(found, report)
        : h("p.muted", {}, "Each worker's ending is reported here, and to the seat."),
    { live: true },
  );
  return [
    section("In the field", field, can("run") && newButton("New worker", () => start(id))),
    section("Reports", reports),
  ];
}

/**
 * @param {string} id
 * @param {Api.Worker} worker
 */
const describe = (id, { name, sessionId, role, owned, state, doing, needsYou, since, profile }) => ({
  head: [
    h("a", { href: role ? href("tasks", sessionId) : sessionHref({ id: sessionId }) }, h("strong", {}, name)),
    status(state === "waiting" ? "needs_input" : state),
    h("small", {}, [role ?? "session", profile, owned && "the seat's"].filter(Boolean).join(" · "), " · ", time(since)),
  ],
  body: needsYou ?? doing,
  actions: can("run") && [
    !owned && button("Hand to the seat", () => api("POST /workspaces/{id}/workers/{name}/own", { id, name })),
    state !== "idle" && button("Stop", () => api("POST /workspaces/{id}/workers/{name}/stop", { id, name })),
  ],
});

/** @param {Api.Report} said */
const report = ({ agent, state, blocked, need, cost, raw, at, readAt }) => ({
  head: [h("strong", {}, agent), h("small", {}, time(at)), !readAt && badge("Not yet read by the seat")],
  body: [
    h("p.verbatim", {}, state),
    facts({ Blocked: blocked, Needs: need, Cost: cost }),
    raw && fold("In full", () => output(raw)),
  ],
});

/** @param {string} id */
async function start(id) {
  const open = (await api("GET /workspaces/{id}/queue", { id })).items.filter((item) => item.state === "open");
  const fields = [
    columns(input("name", "Name", { required: true, placeholder: "rounding" }), select("role", "Role", ROLES)),
    textarea("task", "Task", { required: true, rows: 4 }),
    select("item", "Queue item to claim for it", [
      ["", "None"],
      ...open.map((item) => /** @type {[string, string]} */ ([item.id, item.title])),
    ]),
    select("profile", "Model", [["", "As the policy says"], ...(await profileOptions())]),
  ];
  ask("New worker", fields, "Start", (values) => api("POST /workspaces/{id}/workers", { id }, values.under("")));
}
