import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { PAGES } from "../pages.js";
import { dialog } from "../ui/dialog.js";
import { openPalette } from "./palette.js";

/** @type {Record<string, [string, () => void]>} */
const KEYS = {
  "/": ["Go to the page's filter or message box", () => marked("/")?.focus()],
  n: ["Make a new one of what the page lists", () => marked("n")?.click()],
  j: ["Next row", () => step(1)],
  k: ["Previous row", () => step(-1)],
  "?": ["Show these shortcuts", showShortcuts],
};

export function listenForKeys() {
  let previous = "";
  addEventListener("keydown", (event) => {
    const afterG = previous === "g";
    previous = "";
    const field = event.target instanceof HTMLElement ? event.target.closest("input, textarea, select") : null;
    if (document.querySelector("dialog[open]")) {
      return;
    } else if (event.key === "k" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      openPalette();
    } else if (field && event.key === "Escape") {
      document.querySelector("main")?.focus();
    } else if (field || event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (afterG) {
      const page = PAGES.find((each) => each.nav?.key === event.key && can(each.scope));
      location.hash = page ? `#/${page.path}` : location.hash;
    } else if (event.key in KEYS) {
      event.preventDefault();
      KEYS[event.key][1]();
    } else {
      previous = event.key;
    }
  });
}

export function showShortcuts() {
  /** @type {string[][]} */
  const rows = [
    ["Search pages, sessions and what was said", "Ctrl", "K"],
    ...Object.entries(KEYS).map(([key, [meaning]]) => [meaning, key]),
    ["Leave a field or a dialog", "Esc"],
    ...PAGES.flatMap(({ title, nav, scope }) => (nav && can(scope) ? [[title, "g", nav.key]] : [])),
  ];
  const line = (/** @type {string[]} */ [meaning, ...keys]) =>
    h(
      "li",
      {},
      h("span.grow", {}, meaning),
      keys.map((key) => h("kbd", {}, key)),
    );
  dialog("Keyboard shortcuts", h("ul.shortcuts", {}, rows.map(line)));
}

/**
 * A page offers a control to a key by its `aria-keyshortcuts`.
 * @param {string} key
 * @returns {HTMLElement | null}
 */
const marked = (key) => document.querySelector(`main [aria-keyshortcuts="${key}"]`);

/** @param {number} by */
function step(by) {
  const links = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main .row-link"))];
  links[Math.max(0, links.findIndex((link) => link === document.activeElement) + by)]?.focus();
}
