import { h } from "../lib/dom.js";
import { button, iconButton } from "./buttons.js";
import { form } from "./form.js";

/**
 * @param {string} title
 * @param {Child} content
 */
export function dialog(title, content, wide = false) {
  const close = iconButton("close", "Close", () => frame.close());
  /** @type {HTMLDialogElement} */
  const frame = h(
    wide ? "dialog.wide" : "dialog",
    { "aria-label": title, onclose: () => frame.remove() },
    h("header.row", {}, h("h2.grow.clip", {}, title), close),
    h("div.stack", {}, content),
  );
  document.body.append(frame);
  frame.showModal();
  /** @type {HTMLElement | null} */ (frame.querySelector("input:not([readonly]), select, textarea"))?.focus();
  return frame;
}

/**
 * A form in a dialog, which closes once the form has gone through.
 * @param {string} title
 * @param {Child} fields
 * @param {string} verb
 * @param {(values: import("./form.js").Values) => Promise<unknown>} submit
 */
export function ask(title, fields, verb, submit, danger = false) {
  const beside = button("Cancel", () => frame.close());
  const frame = dialog(
    title,
    form(fields, verb, (values) => submit(values).then(() => frame.close()), { danger, beside }),
  );
}

/**
 * Asks before something that cannot be undone.
 * @param {string} title
 * @param {Child} consequence
 * @param {string} verb
 * @param {(values: import("./form.js").Values) => Promise<unknown>} work
 */
export const confirm = (title, consequence, verb, work) =>
  ask(title, h("div.stack", {}, consequence), verb, work, true);
