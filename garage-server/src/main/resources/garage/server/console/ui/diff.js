import { h } from "../lib/dom.js";
import { legible, plural } from "../lib/format.js";
import { parsePatch } from "../lib/patches.js";
import { button } from "./buttons.js";
import { fold } from "./parts.js";

/** @import { Line } from "../lib/patches.js" */

const LINES_AT_ONCE = 1000;
const FILES_OPEN = 20;

/** @param {string} text a unified diff */
export function patch(text) {
  const files = parsePatch(text).map(({ path, lines }, index) =>
    fold([h("code.grow.clip", {}, legible(path) || "Patch"), tally(lines)], () => diff(lines), index < FILES_OPEN),
  );
  return h("div.patch", {}, files);
}

/** @param {Line[]} lines */
export function diff(lines) {
  const numbered = lines.some((line) => line.before ?? line.after);
  const row = (/** @type {Line} */ { kind, text, before, after }) =>
    h(`div.line.${kind}`, {}, numbered && [h("i", {}, before), h("i", {}, after)], h("span", {}, legible(text)));

  /**
   * @param {number} start
   * @returns {HTMLElement}
   */
  function from(start) {
    const end = start + LINES_AT_ONCE;
    const more = button(`Show more of the last ${plural(lines.length - end, "line")}`, () =>
      more.replaceWith(from(end)),
    );
    return h("div", {}, lines.slice(start, end).map(row), end < lines.length && more);
  }

  return h("div.diff", {}, from(0));
}

/** @param {Line[]} lines */
export function tally(lines) {
  const [added, removed] = ["added", "removed"].map((kind) => lines.filter((line) => line.kind === kind).length);
  return plusMinus(added, removed);
}

/**
 * @param {number} added
 * @param {number} removed
 */
export const plusMinus = (added, removed) =>
  h("span.tally", {}, added > 0 && h("ins", {}, `+${added}`), removed > 0 && h("del", {}, `−${removed}`));
