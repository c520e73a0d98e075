import { fill, h } from "../lib/dom.js";
import { remember } from "../lib/links.js";

/**
 * @typedef {object} Tab
 * @property {string} label
 * @property {(signal: AbortSignal) => Child} render called each time that it is chosen; the signal ends with that
 */

/**
 * @param {AbortSignal} signal
 * @param {Tab[]} all
 * @param {URLSearchParams} [query] the visit's, to keep the choice in the address
 */
export function tabs(signal, all, query) {
  const panel = h("div.panel", { role: "tabpanel" });
  const buttons = all.map(({ label }, index) =>
    h("button", { type: "button", role: "tab", onclick: () => choose(index) }, label),
  );
  let chosen = 0;
  let leaving = new AbortController();

  /** @param {number} index */
  function choose(index) {
    chosen = (index + all.length) % all.length;
    if (query) {
      remember(query, "tab", chosen ? all[chosen].label : "");
    }
    leaving.abort();
    leaving = new AbortController();
    buttons.forEach((each, at) =>
      Object.assign(each, { ariaSelected: at === chosen, tabIndex: at === chosen ? 0 : -1 }),
    );
    requestAnimationFrame(() => buttons[chosen].parentElement?.scrollTo(buttons[chosen].offsetLeft - 120, 0));
    panel.ariaLabel = all[chosen].label;
    fill(panel, all[chosen].render(AbortSignal.any([signal, leaving.signal])));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      choose(chosen + (event.key === "ArrowLeft" ? -1 : 1));
      buttons[chosen].focus();
    }
  }

  choose(
    Math.max(
      0,
      all.findIndex(({ label }) => label === query?.get("tab")),
    ),
  );
  return h("div.tabs", {}, h("div", { role: "tablist", onkeydown }, buttons), panel);
}

/**
 * A tab of a page that fills the window, whose content needs margins of its own.
 * @param {string} label
 * @param {Tab["render"]} render
 * @returns {Tab}
 */
export const padded = (label, render) => ({ label, render: (signal) => h("div.page", {}, render(signal)) });

/**
 * A choice of one among a few, all in view.
 * @param {string} label
 * @param {[value: string, label: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => void} onChoice
 */
export function segments(label, choices, chosen, onChoice) {
  const segment = (/** @type {string[]} */ [value, text]) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name: label, checked: value === chosen, onchange: () => onChoice(value) }),
      text,
    );
  return h("div.segments", { role: "radiogroup", "aria-label": label }, choices.map(segment));
}
