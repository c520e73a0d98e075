import { fill, h } from "../lib/dom.js";
import { json, messageOf } from "../lib/format.js";
import { failure, sentence } from "./parts.js";

/** @typedef {string | [value: string, label: string]} Option */

/** What was entered in a form. A field left empty is undefined, and so is left out of a JSON body. */
export class Values {
  /** @param {HTMLFormElement} element */
  constructor(element) {
    this.data = new FormData(element);
  }

  /** @param {string} name */
  exact(name) {
    return String(this.data.get(name) ?? "") || undefined;
  }

  /** @param {string} name */
  text(name) {
    return this.exact(name)?.trim() || undefined;
  }

  /** @param {string} name */
  number(name) {
    return this.text(name) === undefined ? undefined : Number(this.text(name));
  }

  /** @param {string} name */
  flag(name) {
    return this.data.has(name);
  }

  /** @param {string} name */
  lines(name) {
    return (this.text(name) ?? "")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }

  /**
   * @param {string} name
   * @returns {object}
   */
  json(name) {
    try {
      return JSON.parse(this.text(name) ?? "");
    } catch (error) {
      throw new Error(`That is not JSON. ${messageOf(error)}`);
    }
  }

  /** @param {string} name */
  files(name) {
    return /** @type {File[]} */ (this.data.getAll(name)).filter((file) => file.name);
  }

  /**
   * The filled fields named `<prefix><name>`, by name.
   * @param {string} prefix
   */
  under(prefix) {
    const filled = [...this.data].filter(([name, value]) => name.startsWith(prefix) && value !== "");
    return Object.fromEntries(filled.map(([name, value]) => [name.slice(prefix.length), String(value)]));
  }
}

/**
 * A form that shows the server's refusal in place, at the field if it names one, and keeps what was typed.
 * @param {Child} fields
 * @param {string} verb
 * @param {(values: Values) => Promise<unknown>} submit
 * @param {{ danger?: boolean, beside?: Child }} options
 */
export function form(fields, verb, submit, { danger = false, beside } = {}) {
  const problem = h("div.outlet", {});
  const send = h(danger ? "button.button.danger" : "button.button.primary", { type: "submit" }, verb);
  const element = h("form.form", { onsubmit, onkeydown }, fields, problem, h("div.row", {}, send, beside));

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaDisabled !== "true") {
      send.ariaDisabled = "true";
      fill(problem);
      element.querySelector(".refusal")?.remove();
      element.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
      await submit(new Values(element)).catch(refuse);
      send.ariaDisabled = null;
    }
  }

  /** @param {unknown} error */
  function refuse(error) {
    const control = [...messageOf(error).matchAll(/`(?:\w+\.)*(\w+)`/g)]
      .map(([, name]) => element.elements.namedItem(name))
      .find((named) => named instanceof HTMLElement && named.closest(".field") && named.checkVisibility());
    if (control instanceof HTMLElement) {
      control.ariaInvalid = "true";
      control.closest(".field")?.append(h("small.refusal", { role: "alert" }, sentence(error)));
      control.focus();
    } else {
      fill(problem, failure(error));
    }
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      element.requestSubmit();
    }
  }

  return element;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {Props} props
 * @param {Child} [hint]
 */
export const input = (name, label, props = {}, hint) =>
  field(label, h("input", { name, autocomplete: "off", ...props }), hint);

/**
 * @param {string} name
 * @param {string} label
 * @param {Props} props
 * @param {Child} [hint]
 */
export const amount = (name, label, props = {}, hint) => input(name, label, { type: "number", min: 0, ...props }, hint);

/**
 * @param {string} name
 * @param {string} label
 * @param {Props & { value?: string }} props
 * @param {Child} [hint]
 */
export const textarea = (name, label, { value, ...props } = {}, hint) =>
  field(label, h("textarea", { name, rows: 3, ...props }, value), hint);

/**
 * A document to edit, and to read back with `json(name)`.
 * @param {string} name
 * @param {unknown} value
 * @param {Child} [hint]
 */
export const jsonField = (name, value, hint) =>
  textarea(name, "JSON", { value: json(value), class: "source", rows: 18, spellcheck: "false" }, hint);

/**
 * @param {string} name
 * @param {string} label
 * @param {Option[]} choices
 * @param {Props & { value?: string | null }} props
 * @param {Child} [hint]
 */
export const select = (name, label, choices, { value, ...props } = {}, hint) =>
  field(label, h("select", { name, ...props }, options(choices, value)), hint);

/**
 * @param {Option[]} choices
 * @param {string | null} [chosen]
 */
export const options = (choices, chosen) =>
  choices
    .map((choice) => (typeof choice === "string" ? [choice, choice] : choice))
    .map(([value, label]) => h("option", { value, selected: value === chosen }, label));

/**
 * @param {string} name
 * @param {string} label
 */
export const checkbox = (name, label, checked = false) =>
  h("label.check", {}, h("input", { type: "checkbox", name, checked, value: "true" }), label);

/**
 * A listing's filter, which `/` goes to.
 * @param {string} label
 * @param {string | null} value
 * @param {(text: string) => void} onInput
 * @returns {HTMLInputElement}
 */
export const searchBox = (label, value, onInput) =>
  h("input.search", {
    type: "search",
    name: "q",
    value,
    placeholder: label,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    oninput: (event) => onInput(event.target.value.trim()),
  });

/** @param {Child[]} fields */
export const columns = (...fields) => h("div.columns", {}, fields);

/**
 * The fields for a template's params, to be read with `under("param.")`.
 * @param {Api.Param[]} params
 */
export const paramFields = (params) =>
  params.map((param) =>
    input(
      `param.${param.name}`,
      param.name,
      {
        required: param.required && param.default === null,
        placeholder: param.default,
        type: param.secret && "password",
      },
      param.description,
    ),
  );

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child} hint
 */
function field(label, control, hint) {
  const name = h(control.hasAttribute("required") ? "span.required" : "span", {}, label);
  return h("label.field", {}, name, control, hint && h("small", {}, hint));
}
