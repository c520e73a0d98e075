import { h } from "../lib/dom.js";
import { json, legible } from "../lib/format.js";
import { copyButton } from "./buttons.js";

const TERMINAL_STYLES = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** @param {string} text */
export const code = (text) =>
  h("div.code", {}, h("pre", { tabindex: 0 }, h("code", {}, legible(text))), copyButton(text));

/**
 * What a command has printed.
 * @param {string} text
 */
export const output = (text) => code(text.replace(TERMINAL_STYLES, ""));

/** @param {unknown} value */
export const jsonCode = (value) => code(json(value));
