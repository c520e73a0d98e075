import { agentNames, withAgents } from "../crew/members.js";
import { PLATFORMS, triggerFields, triggerOf, triggerText } from "../crew/trigger.js";
import { api, BASE } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment, plural, words } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { button, iconButton, newButton, toast } from "../ui/buttons.js";
import { code } from "../ui/code.js";
import { ask, confirm, dialog } from "../ui/dialog.js";
import { columns, input, select, textarea } from "../ui/form.js";
import { callout, empty, facts, heading, page, section, status, time } from "../ui/parts.js";
import { listing, region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { tabs } from "../ui/tabs.js";

/** @param {Visit} visit */
export const automations = ({ query, signal }) =>
  page(
    heading(
      "Automations",
      "Prompts that reach an agent on a schedule, once, or on a webhook.",
      can("run") && newButton("New automation", () => editAutomation({})),
    ),
    tabs(
      signal,
      [
        { label: "Automations", render: (shown) => automationList(shown) },
        { label: "Webhooks", render: listeners },
      ],
      query,
    ),
  );

/**
 * @param {AbortSignal} signal
 * @param {string} [agent] whose, if not everyone's
 */
export const automationList = (signal, agent) =>
  listing(
    signal,
    async (/** @type {Api.Params} */ part) => {
      const [found, names] = await Promise.all([api("GET /automations", { ...part, agent }), agentNames()]);
      return { items: found.automations.map((each) => ({ ...each, agent: names[each.agentId] })), total: found.total };
    },
    (found) =>
      found.length
        ? table(found, [
            [
              "Automation",
              (each) => subject(each.name, triggerText(each.trigger), href("automations", each.id)),
              "main",
            ],
            ["State", stateOf],
            ["Agent", (each) => each.agent, "minor"],
            ["Next", (each) => each.nextRunAt && moment(each.nextRunAt), "minor"],
            ["Last", (each) => (each.lastRunAt ? time(each.lastRunAt) : "Never"), "end minor"],
          ])
        : empty(
            "clock",
            "No automations yet",
            "Have an agent check for new releases each Monday, or triage each issue as it is opened.",
            can("run") && button("Create an automation", () => editAutomation({ agentId: agent })),
          ),
    { live: true },
  );

/** @param {Api.Automation} automation */
const stateOf = ({ isEnabled }) => status(isEnabled ? "on" : "paused");

/** @param {Visit} visit */
export function automation({ id, signal }) {
  const remove = () =>
    confirm(
      "Delete this automation?",
      "What it has already sent stays in the agent's conversation.",
      "Delete",
      async () => {
        await api("DELETE /automations/{id}", { id });
        go("automations");
      },
    );
  /** @param {[Api.Automation, Record<string, string>, Api.Listeners]} found */
  const render = ([current, names, { listeners: all }]) => [
    heading(
      current.name,
      [stateOf(current), h("a", { href: href("agents", current.agentId) }, names[current.agentId])],
      can("run") && [
        button(
          "Run now",
          () => api("POST /automations/{id}/run", { id }).then(() => toast("Sent to the agent")),
          "primary",
        ),
        button(current.isEnabled ? "Pause" : "Resume", () =>
          api("PATCH /automations/{id}", { id }, { isEnabled: !current.isEnabled }),
        ),
        iconButton("pencil", "Edit the automation", () => editAutomation(current)),
        iconButton("trash", "Delete the automation", remove),
      ],
    ),
    all.map(
      ({ platform, isConnected }) =>
        !isConnected &&
        platform === Object(current.trigger).type &&
        callout(
          "warning",
          h(
            "p",
            {},
            `Nothing will arrive until ${PLATFORMS[platform]} is `,
            h("a", { href: "#/automations?tab=Webhooks" }, "connected"),
            ".",
          ),
        ),
    ),
    h(
      "div.card",
      {},
      facts({
        Trigger: triggerText(current.trigger),
        Next: current.nextRunAt && moment(current.nextRunAt),
        Prompt: current.prompt,
      }),
    ),
    section(
      "Latest runs",
      current.runs.length
        ? table(current.runs, [
            [
              "Set off by",
              (run) =>
                subject(
                  run.cause === "manual" ? "A person" : (PLATFORMS[run.cause] ?? words(run.cause)),
                  run.error ?? (run.status === "skipped" && "The run before was still going"),
                ),
              "main",
            ],
            ["Status", (run) => status(run.status)],
            ["When", (run) => time(run.at), "end"],
          ])
        : empty("clock", "It has not run yet", "Run it now to try the prompt. Its schedule stays as it is."),
    ),
  ];
  const load = () => Promise.all([api("GET /automations/{id}", { id }), agentNames(), api("GET /listeners")]);
  return page(region(signal, load, render, { live: true }));
}

/** @param {Partial<Api.Automation>} current without an id, what a new one starts from */
export const editAutomation = ({ id, agentId, name, prompt, trigger }) =>
  withAgents((names) => {
    const fields = [
      columns(
        input("name", "Name", { required: true, value: name }),
        select("agentId", "Agent", Object.entries(names), { value: agentId, disabled: Boolean(id) }),
      ),
      textarea("prompt", "Prompt", { required: true, value: prompt, placeholder: "What the agent is told each time" }),
      triggerFields(trigger),
    ];
    ask(id ? `Edit ${name}` : "New automation", fields, id ? "Save" : "Create", async (values) => {
      const body = {
        name: values.text("name"),
        agentId: values.text("agentId"),
        prompt: values.text("prompt"),
        trigger: triggerOf(values),
      };
      if (id) {
        await api("PATCH /automations/{id}", { id }, body);
      } else {
        go("automations", (await api("POST /automations", {}, body)).id);
      }
    });
  });

/** @param {AbortSignal} signal */
const listeners = (signal) =>
  region(
    signal,
    () => api("GET /listeners"),
    (found) =>
      table(found.listeners, [
        [
          "Platform",
          (each) =>
            subject(
              PLATFORMS[each.platform],
              each.neededByCount > 0 && `For ${plural(each.neededByCount, "automation")}`,
            ),
          "main",
        ],
        ["State", (each) => status(each.isConnected ? "connected" : "off")],
        [
          "",
          (each) =>
            can("run") &&
            (each.isConnected ? button("Disconnect", () => disconnect(each)) : button("Connect", () => connect(each))),
          "end",
        ],
      ]),
  );

/** @param {Api.Listener} listener */
function connect({ platform: id }) {
  const field = input(
    "secret",
    "Signing secret",
    { type: "password", autocomplete: "new-password" },
    "The one that the platform gives you. Left empty, one is made for you to give it.",
  );
  ask(`Connect ${PLATFORMS[id]}`, field, "Connect", async (values) => {
    const made = await api("PUT /listeners/{id}", { id }, { secret: values.text("secret") });
    dialog(`${PLATFORMS[id]} is connected`, [
      h("p", {}, "Have it send its webhooks here, or to this path at the server's public address."),
      code(`${BASE}/listeners/${made.id}/events`),
      !values.text("secret") && [
        h("p", {}, "It must sign them with this secret, which will not be shown again."),
        code(made.secret),
      ],
    ]);
  });
}

/** @param {Api.Listener} listener */
const disconnect = ({ platform: id }) =>
  confirm(`Disconnect ${PLATFORMS[id]}?`, "Its webhooks are refused, and its secret is forgotten.", "Disconnect", () =>
    api("DELETE /listeners/{id}", { id }),
  );
