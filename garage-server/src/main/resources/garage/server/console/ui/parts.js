// The small pieces that pages are made of.
import { h } from "../lib/dom.js";
import { ago, messageOf, moment, words } from "../lib/format.js";
import { icon } from "./icons.js";

/** @typedef {"neutral" | "active" | "good" | "warning" | "bad"} Tone */

/** @type {Record<string, Tone>} */
const TONES = Object.fromEntries(
  Object.entries({
    active: "provisioning queued working running testing pending claimed",
    good: "completed success delivered granted done sent on proven allow connected",
    warning:
      "needs_input needs_approval needs_review needs_fix staged blocked tests_modified success_untested no_changes flagged skipped ask",
    bad: "error failed denied refused tests_failed environment_error worker_error timeout stalled integrity_violation never",
  }).flatMap(([tone, names]) => names.split(" ").map((name) => [name, /** @type {Tone} */ (tone)])),
);

/** @param {string} name a state, a status or a verdict */
export const toneOf = (name) => (Object.hasOwn(TONES, name) ? TONES[name] : "neutral");

/** @param {string} name */
export const status = (name) => h("span.badge.status", { "data-tone": toneOf(name) }, words(name));

/**
 * @param {string} text
 * @param {Tone} tone
 */
export const badge = (text, tone = "neutral") => h("span.badge", { "data-tone": tone }, text);

/** @param {string} at */
export const time = (at) => h("time", { datetime: at, title: moment(at) }, ago(at));

/**
 * @param {Child} title
 * @param {Child} note
 * @param {Child[]} actions
 */
export const heading = (title, note, ...actions) =>
  h(
    "header.heading",
    {},
    h("div.grow", {}, h("h1", {}, title), note && h("div.note", {}, note)),
    h("div.row", {}, actions),
  );

/**
 * @param {string} title
 * @param {Child} content
 * @param {Child[]} actions
 */
export const section = (title, content, ...actions) =>
  h("section.section", {}, h("header.row", {}, h("h2.grow", {}, title), actions), content);

/**
 * @param {import("./icons.js").Icon} symbol
 * @param {string} title
 * @param {Child} text
 * @param {Child[]} actions
 */
export const empty = (symbol, title, text, ...actions) =>
  h("div.empty", {}, icon(symbol), h("h3", {}, title), h("p", {}, text), h("div.row", {}, actions));

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export const callout = (tone, ...content) =>
  h(
    "div.callout",
    { "data-tone": tone, role: tone === "bad" && "alert" },
    icon(tone === "bad" || tone === "warning" ? "alert" : "info"),
    h("div.grow", {}, content),
  );

/** @param {unknown} error or its message */
export const failure = (error) => callout("bad", h("p.verbatim", {}, sentence(error)));

/** @param {unknown} error in whose message the server puts names between backticks */
export const sentence = (error) =>
  messageOf(error)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {Child[]} content */
export const page = (...content) => h("div.page", {}, content);

/**
 * A list of things that say too much for a table's row.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => { head: Child, body?: Child, actions?: Child }} describe
 */
export const entries = (items, describe) =>
  h(
    "ul.entries",
    {},
    items
      .map(describe)
      .map(({ head, body, actions }) =>
        h("li", {}, h("div.grow.stack", {}, h("div.row", {}, head), body), h("div.row", {}, actions)),
      ),
  );

/**
 * An initial, in a colour that follows from the name.
 * @param {string} name
 */
export function avatar(name) {
  const letters = [...name];
  const disc = h("span.avatar", { "aria-hidden": "true" }, letters[0]?.toUpperCase());
  disc.style.setProperty("--hue", String(letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0)));
  return disc;
}

/**
 * Names and values. Those with no value are left out.
 * @param {Record<string, Child>} values
 */
export const facts = (values) =>
  h(
    "dl.facts",
    {},
    Object.entries(values).map(([name, value]) => (value || value === 0) && [h("dt", {}, name), h("dd", {}, value)]),
  );

/**
 * @param {string} label
 * @param {Child} value
 * @param {Child} note
 * @param {string} [href]
 */
export const figure = (label, value, note, href) =>
  h(
    href ? "a.card.figure" : "div.card.figure",
    { href },
    h("span", {}, label),
    h("b", {}, value),
    h("small", {}, note),
  );

/** @param {number} share from 0 to 1 */
export function meter(share) {
  const bar = h("span.meter", { "aria-hidden": "true" });
  bar.style.setProperty("--share", String(Math.min(1, share) || 0));
  return bar;
}

/**
 * A fold whose content is made when it is first opened.
 * @param {Child} summary
 * @param {() => Child} render
 */
export function fold(summary, render, open = false) {
  const details = h("details.fold", { open }, h("summary", {}, icon("chevron"), summary));
  const build = () => details.open && details.children.length === 1 && details.append(h("div", {}, render()));
  details.addEventListener("toggle", build);
  build();
  return details;
}

/**
 * @param {string} name whose avatar goes first
 * @param {Child} content
 */
export const named = (name, content) => h("div.named", {}, avatar(name), h("div.grow", {}, content));
