import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { papers, policy } from "../project/policy.js";
import { queue } from "../project/queue.js";
import { rules } from "../project/rules.js";
import { desk, seatHeading, seatTalk } from "../project/seat.js";
import { workers } from "../project/workers.js";
import { button, newButton } from "../ui/buttons.js";
import { ask } from "../ui/dialog.js";
import { input, searchBox } from "../ui/form.js";
import { badge, empty, heading, page, time } from "../ui/parts.js";
import { listing, region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { padded, tabs } from "../ui/tabs.js";

/** @param {Visit} visit */
export const projects = ({ query, signal }) =>
  page(
    heading(
      "Projects",
      "A project's seat hands its queue out to workers, and brings you the decisions.",
      can("run") && newButton("New project", create),
    ),
    tabs(
      signal,
      [
        { label: "In use", render: inUse },
        { label: "All workspaces", render: workspaces },
      ],
      query,
    ),
  );

/** @param {AbortSignal} signal */
const inUse = (signal) =>
  region(
    signal,
    () => api("GET /projects"),
    (found) =>
      found.projects.length
        ? table(found.projects, [
            [
              "Project",
              (each) => subject(each.name, `${plural(each.queued, "item")} to do`, href("projects", each.id)),
              "main",
            ],
            [
              "Needs you",
              ({ needs, pendingRules }) =>
                needs.length + pendingRules.length > 0 &&
                badge(plural(needs.length + pendingRules.length, "decision"), "warning"),
            ],
            ["Seat", ({ powers }) => (powers ? badge(`May ${powers}`, "good") : badge("Empty")), "end"],
          ])
        : empty(
            "folder",
            "No projects yet",
            "Any workspace is listed here once it has a seat or a queue. Start from a folder, or pick one under All workspaces.",
            can("run") && button("Create a project", create),
          ),
    { live: true },
  );

/** @param {AbortSignal} signal */
function workspaces(signal) {
  const search = searchBox("Filter by name or folder", "", () => list.restart());

  const list = listing(
    signal,
    // The API gives them all at once.
    async (/** @type {{ limit: number, before?: string }} */ { limit, before }) => {
      const wanted = search.value.trim().toLowerCase();
      const all = (await api("GET /workspaces")).workspaces.filter(({ name, path }) =>
        `${name} ${path}`.toLowerCase().includes(wanted),
      );
      const from = all.findIndex(({ id }) => id === before) + 1;
      return { items: all.slice(from, from + limit), total: all.length };
    },
    (found) =>
      found.length
        ? table(found, [
            ["Workspace", (each) => subject(each.name, each.path, href("projects", each.id)), "main"],
            ["Sessions", (each) => each.session_count, "end"],
            ["Created", (each) => time(each.created_at), "end minor"],
          ])
        : empty("folder", "No workspace was found", "Each session and each project has one."),
  );
  return [search, list];
}

function create() {
  const fields = [
    input("name", "Name", { required: true }),
    input(
      "path",
      "Folder on the server",
      { class: "mono" },
      "Left empty, a new one is made. One outside the namespace's own area needs an admin.",
    ),
  ];
  ask("New project", fields, "Create", async (values) =>
    go("projects", (await api("POST /workspaces", {}, values.under(""))).id),
  );
}

/** @param {Visit} visit */
export async function project({ id, query, signal }) {
  const workspace = await api("GET /workspaces/{id}", { id });
  document.title = `${workspace.name} · Garage`;
  const parts = { Queue: queue, Workers: workers, Rules: rules, Policy: policy, Doctrine: papers };
  return h(
    "div.session",
    {},
    seatHeading(workspace, signal),
    tabs(
      signal,
      [
        padded("Desk", (shown) => desk(id, shown)),
        { label: "Conversation", render: (shown) => seatTalk(id, shown) },
        ...Object.entries(parts).map(([label, part]) => padded(label, (shown) => part(id, shown))),
      ],
      query,
    ),
  );
}
