import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { iconButton, newButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { searchBox, select, textarea } from "../ui/form.js";
import { badge, empty, entries, time } from "../ui/parts.js";
import { listing } from "../ui/region.js";

/** @type {import("../ui/form.js").Option[]} */
const TIERS = [
  ["profile", "In every prompt"],
  ["note", "Only when recalled"],
];

/**
 * @param {AbortSignal} signal
 * @param {string} [ref] an agent's id, or none for the facts that all agents share
 */
export function memory(signal, ref) {
  const path = ref ? "/agents/{ref}/memories" : "/memories";
  const search = searchBox("Recall by words", "", () => list.restart());
  const add = () =>
    ask(
      "New fact",
      [textarea("content", "Fact", { required: true, maxlength: 500 }), select("tier", "The agent has it", TIERS)],
      "Remember",
      (values) => api(`POST ${path}`, { ref }, { content: values.text("content"), tier: values.text("tier") }),
    );
  const forget = (/** @type {Api.Fact} */ { id, content }) =>
    confirm("Forget this fact?", content, "Forget", () => api(`DELETE ${path}/{id}`, { ref, id }));
  const nothing = () =>
    empty(
      "layers",
      search.value ? "No fact has those words" : "Nothing is remembered yet",
      ref
        ? "Tell the agent what to remember, or add a fact here. Facts outlast its conversation."
        : "Every agent has these facts about you, such as your time zone or how you like reports.",
    );

  const list = listing(
    signal,
    async (/** @type {Api.Params} */ page) => {
      const { memories, total } = await api(`GET ${path}`, { ...page, ref, q: search.value.trim() });
      return { items: memories, total };
    },
    (found) =>
      found.length
        ? entries(found, (fact) => ({
            head: fact.content,
            body: h(
              "div.row",
              {},
              fact.kind === "profile" && badge("In every prompt", "active"),
              h("small", {}, time(fact.createdAt)),
            ),
            actions: can("run") && iconButton("trash", "Forget", () => forget(fact)),
          }))
        : nothing(),
    { live: ref ?? true },
  );
  return [h("div.row", {}, h("div.grow", {}, search), can("run") && newButton("New fact", add)), list];
}
