import { memory } from "../crew/memory.js";
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { MODES } from "../session/composer.js";
import { profileOptions } from "../session/details.js";
import { LiveSession } from "../session/live.js";
import { standing, talk } from "../session/talk.js";
import { button, iconButton, newButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { fileManager } from "../ui/files.js";
import { checkbox, columns, input, select, textarea } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { empty, facts, heading, named, page, section, status, time } from "../ui/parts.js";
import { listing, region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { padded, tabs } from "../ui/tabs.js";
import { automationList, editAutomation } from "./automations.js";

/** @param {Visit} visit */
export const agents = ({ query, signal }) =>
  page(
    heading(
      "Agents",
      "Each has one lasting conversation, a memory and a workspace.",
      can("run") && newButton("New agent", () => edit()),
    ),
    tabs(
      signal,
      [
        { label: "Agents", render: roster },
        { label: "Shared memory", render: (shown) => memory(shown) },
      ],
      query,
    ),
  );

/** @param {AbortSignal} signal */
const roster = (signal) =>
  listing(
    signal,
    async (/** @type {Api.Params} */ part) => {
      const found = await api("GET /agents", part);
      return { items: found.agents, total: found.total };
    },
    (found) =>
      found.length
        ? table(found, [
            [
              "Agent",
              (each) => named(each.name, subject(each.name, each.title ?? each.description, href("agents", each.id))),
              "main",
            ],
            ["State", (each) => status(each.isAwaitingUser ? "needs_input" : each.isRunning ? "working" : "idle")],
            ["Permissions", modeOf, "minor"],
            ["Activity", (each) => time(each.lastActiveAt), "end minor"],
          ])
        : empty(
            "person",
            "No agents yet",
            "Give an agent a name and a standing job. It remembers what you tell it, talks to other agents and can act on a schedule.",
            can("run") && button("Create an agent", () => edit()),
          ),
    { live: true },
  );

/** @param {Api.NamedAgent} agent */
const modeOf = (agent) => MODES.find(([mode]) => mode === agent.permissionMode)?.[1];

/** @param {Visit} visit */
export async function agent({ id: ref, query, signal }) {
  const { id } = await api("GET /agents/{ref}", { ref });
  const load = () => api("GET /agents/{ref}", { ref: id });
  const live = new LiveSession(id, signal);
  const state = standing(live, signal);
  const talking = talk(live, signal, { post: (message) => api("POST /agents/{ref}/messages", { ref: id }, message) });
  /** @param {Api.NamedAgent} current */
  function header(current) {
    document.title = `${current.name} · Garage`;
    return heading(
      current.name,
      [state, current.title && h("span", {}, current.title), h("span", {}, modeOf(current))],
      can("run") && [
        iconButton("pencil", "Edit the agent", () => edit(current)),
        button([icon("copy"), "Clone"], () => clone(current)),
        iconButton("trash", "Delete the agent", () => remove(current)),
      ],
    );
  }
  const purpose = "The uploads folder of its workspace, which you and the agent share.";
  return h(
    "div.session",
    {},
    region(signal, load, header),
    tabs(
      signal,
      [
        { label: "Conversation", render: () => talking },
        padded("Memory", (shown) => memory(shown, id)),
        padded("Automations", (shown) =>
          section(
            "What it does unasked",
            automationList(shown, id),
            can("run") && newButton("New automation", () => editAutomation({ agentId: id })),
          ),
        ),
        padded("Files", (shown) => fileManager(shown, { route: "/sessions/{id}/files", id }, purpose)),
        padded("Profile", (shown) =>
          region(shown, () => Promise.all([load(), api("GET /agents/{ref}/secrets", { ref: id })]), profile),
        ),
      ],
      query,
    ),
  );
}

/** @param {[Api.NamedAgent, Api.Secrets]} found */
function profile([{ id, description, purpose, profileId, template, createdAt }, { secrets }]) {
  const takeBack = (/** @type {string} */ name) =>
    confirm(`Take back ${name}?`, "The agent will have to ask for it again.", "Take back", () =>
      api("DELETE /agents/{ref}/secrets/{name}", { ref: id, name }),
    );
  const held = secrets.map(({ connector, field, origin }) => ({ name: `${connector}.${field}`, origin }));
  return [
    h(
      "div.card",
      {},
      facts({
        Instructions: description,
        Purpose: purpose,
        Model: profileId ?? "The default",
        Template: template,
        Created: time(createdAt),
        Session: h("a", { href: href("sessions", id) }, id),
      }),
    ),
    section(
      "Secrets",
      held.length
        ? table(held, [
            ["Secret", ({ name, origin }) => subject(name, origin ? `Sent only to ${origin}` : "Sent nowhere"), "main"],
            ["", ({ name }) => can("run") && button("Take back", () => takeBack(name)), "end"],
          ])
        : empty(
            "key",
            "No secrets",
            "When the agent needs a token it asks with a card. The value is never shown, to it or to you.",
          ),
    ),
  ];
}

/** @param {Api.NamedAgent} [current] */
async function edit(current) {
  const [{ templates }, profiles] = await Promise.all([api("GET /templates"), profileOptions()]);
  const fields = [
    columns(
      input("name", "Name", { required: true, value: current?.name, placeholder: "Ada" }),
      input("title", "Title", { value: current?.title, placeholder: "Dependency watcher" }),
    ),
    textarea("description", "Instructions", {
      rows: 5,
      value: current?.description,
      placeholder: "Who it is, and what it looks after",
    }),
    columns(
      select("profileId", "Model", [["", "The default"], ...profiles], { value: current?.profileId }),
      select("permissionMode", "Permissions", MODES, { value: current?.permissionMode }),
    ),
    !current && select("template", "Workspace", [["", "An empty folder"], ...templates.map((each) => each.name)]),
  ];
  ask(current ? `Edit ${current.name}` : "New agent", fields, current ? "Save" : "Create", async (values) => {
    // An empty text clears a field.
    const body = { title: "", description: "", profileId: "", ...values.under("") };
    if (current) {
      await api("PATCH /agents/{ref}", { ref: current.id }, body);
    } else {
      go("agents", (await api("POST /agents", {}, body)).id);
    }
  });
}

/** @param {Api.NamedAgent} source */
function clone({ id: ref, name }) {
  const fields = [
    input("name", "Name", { placeholder: `${name} copy` }, "It gets the profile and, paused, the automations."),
    checkbox("withMemory", "Copy the memory too"),
  ];
  ask(`Clone ${name}`, fields, "Clone", async (values) => {
    const body = { name: values.text("name"), withMemory: values.flag("withMemory") };
    go("agents", (await api("POST /agents/{ref}/clone", { ref }, body)).id);
  });
}

/** @param {Api.NamedAgent} agent */
const remove = ({ id: ref, name }) =>
  confirm(
    `Delete ${name}?`,
    "Its conversation, own workspace, memory, secrets and automations go for good.",
    "Delete",
    async () => {
      await api("DELETE /agents/{ref}", { ref });
      go("agents");
    },
  );
