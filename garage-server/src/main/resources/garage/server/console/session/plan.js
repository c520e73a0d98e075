import { h, outlet } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { fold, meter } from "../ui/parts.js";

/**
 * The agent's plan and checklist, once it has either. They start folded where there is no room beside the messages.
 * @param {import("./live.js").LiveSession} live
 * @param {AbortSignal} signal
 */
export function planPanel(live, signal) {
  const summary = outlet((/** @type {Api.Todo[]} */ todos) => {
    const done = todos.filter((todo) => todo.status === "completed").length;
    return todos.length > 0 && [meter(done / todos.length), h("small", {}, `${done} of ${todos.length}`)];
  });
  const list = outlet((/** @type {Api.Todo[]} */ todos) => todos.length > 0 && h("ol.checklist", {}, todos.map(item)));
  const text = outlet((/** @type {Api.Plan} */ plan) => plan && [h("h3", {}, plan.title), markdown(plan.body)]);
  const roomy = matchMedia("(min-width: 1150px)").matches;
  const content = fold([h("h2.grow", {}, "Plan"), summary.node], () => h("div.stack", {}, list.node, text.node), roomy);
  const panel = h("aside.plan", {}, content);
  live.watch(signal, ({ plan, checklist }) => {
    panel.hidden = !plan && !checklist.length;
    summary.show(checklist);
    list.show(checklist);
    text.show(plan);
  });
  return panel;
}

/** @param {Api.Todo} todo */
const item = ({ content, activeForm, status }) =>
  h(
    "li",
    { "data-status": status, title: words(status) },
    icon(status === "completed" ? "check" : status === "pending" ? "circle" : "chevron"),
    status === "in_progress" ? activeForm : content,
  );
