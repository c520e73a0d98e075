import { h } from "../lib/dom.js";

/**
 * A heading, what to show of an item, and how: "main" takes the spare width, "end" is set to the right, and "minor" is
 * left out on a phone.
 * @template T
 * @typedef {[heading: string, cell: (item: T) => Child, look?: string]} Column
 */

/**
 * @template T
 * @param {T[]} items
 * @param {Column<T>[]} columns
 */
export function table(items, columns) {
  const head = columns.map(([heading, , look]) => h("th", { class: look, scope: "col" }, heading));
  const cells = (/** @type {T} */ item) => columns.map(([, cell, look]) => h("td", { class: look }, cell(item)));
  const rows = items.map((item) => h("tr", {}, cells(item)));
  return h("div.table", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows)));
}

/**
 * A row's name and a line beneath it. With an address, the whole row leads there.
 * @param {Child} name
 * @param {Child} note
 * @param {string} [href]
 */
export const subject = (name, note, href) => [
  h(href ? "a.row-link.clip" : "strong.clip", { href }, name),
  note && h("small.clip", {}, note),
];
