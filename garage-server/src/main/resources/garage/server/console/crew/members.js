import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { dialog } from "../ui/dialog.js";
import { checkbox } from "../ui/form.js";
import { empty } from "../ui/parts.js";

/** By id. */
export const agentNames = async () =>
  Object.fromEntries((await api("GET /agents")).agents.map(({ id, name }) => [id, name]));

/**
 * Opens what needs an agent, or says that there is none.
 * @param {(names: Record<string, string>) => void} open
 */
export async function withAgents(open) {
  const names = await agentNames();
  if (Object.keys(names).length) {
    open(names);
  } else {
    dialog(
      "First, an agent",
      empty(
        "person",
        "There are no agents yet",
        "Rooms, automations and jobs are the work of named agents.",
        h("a.button.primary", { href: "#/agents" }, "Go to Agents"),
      ),
    );
  }
}

/**
 * A choice of agents, to be read with `membersOf`. Those already chosen come first, so that their order is kept.
 * @param {string} name the API's for it
 * @param {Record<string, string>} names
 * @param {string[]} chosen
 */
export const memberFields = (name, names, chosen = []) =>
  h(
    "fieldset.field",
    { name },
    h("legend", {}, "Agents"),
    h(
      "div.row",
      {},
      [...new Set([...chosen, ...Object.keys(names)])].map(
        (id) => names[id] && checkbox(`member.${id}`, names[id], chosen.includes(id)),
      ),
    ),
    h("small", {}, "Up to six. They speak in this order."),
  );

/** @param {import("../ui/form.js").Values} values */
export const membersOf = (values) => Object.keys(values.under("member."));
