// How tool calls are shown. Their input is the model's, so nothing is assumed of its shape.
import { h } from "../lib/dom.js";
import { duration, legible, words } from "../lib/format.js";
import { replacement } from "../lib/patches.js";
import { code, jsonCode, output } from "../ui/code.js";
import { diff, patch, tally } from "../ui/diff.js";
import { icon } from "../ui/icons.js";
import { badge, fold } from "../ui/parts.js";

/** @typedef {Record<string, unknown>} Input */

/** @type {Map<string, [verb: string, icon: import("../ui/icons.js").Icon, subject: string]>} */
const KINDS = new Map([
  ["bash", ["Run", "terminal", "command"]],
  ["background", ["Check on", "terminal", "id"]],
  ["read", ["Read", "file", "path"]],
  ["ls", ["List", "file", "path"]],
  ["view_image", ["View", "image", "path"]],
  ["glob", ["Find", "search", "pattern"]],
  ["grep", ["Search", "search", "pattern"]],
  ["web_fetch", ["Fetch", "globe", "url"]],
  ["write", ["Write", "pencil", "path"]],
  ["edit", ["Edit", "pencil", "path"]],
  ["apply_patch", ["Apply a patch", "pencil", ""]],
  ["ask_confirm", ["Ask", "chat", "message"]],
  ["ask_choice", ["Ask", "chat", "question"]],
  ["ask_text", ["Ask", "chat", "question"]],
  ["card_confirm", ["Ask", "chat", "prompt"]],
  ["card_choice", ["Ask", "chat", "prompt"]],
  ["request_secret", ["Ask for a secret", "key", "label"]],
  ["call_api", ["Call", "globe", "url"]],
  ["remember", ["Remember", "pencil", "content"]],
  ["say", ["Say", "chat", "text"]],
  ["raise_need", ["Raise a need", "alert", "text"]],
  ["set_rule", ["Set a rule", "shield", "match"]],
  ["start_worker", ["Start worker", "branch", "name"]],
  ["show_info", ["Notify", "info", "message"]],
  ["glorp_update_plan", ["Plan", "task", "title"]],
  ["glove_update_tasks", ["Update the checklist", "task", ""]],
  ["glove_invoke_skill", ["Load skill", "layers", "name"]],
  ["glove_invoke_subagent", ["Consult", "branch", "name"]],
  ["spawn_agent", ["Start helper", "branch", "label"]],
  ["report_progress", ["Report", "info", "message"]],
  ["deliver_result", ["Deliver", "check", "summary"]],
]);

/**
 * @param {Api.Tool} tool
 * @param {boolean} [open] by default, only an edit that has been made is
 */
export function toolCall({ name, input, status, output: printed, startedAt, endedAt }, open) {
  const [verb, symbol, subject] = KINDS.get(name) ?? [name, "code", ""];
  const lines = changedLines(name, input);
  const summary = [
    status === "running" ? h("span.spinner", { role: "img", "aria-label": "Running" }) : icon(symbol),
    h("strong", {}, verb),
    h("code.grow.clip", {}, typeof input[subject] === "string" && legible(input[subject].slice(0, 300))),
    lines && tally(lines),
    (status === "error" || status === "aborted") && badge(words(status), status === "error" ? "bad" : "neutral"),
    endedAt && h("small.minor", {}, duration(endedAt - startedAt)),
  ];
  const edited = status === "success" && (name === "edit" || name === "apply_patch");
  const content = () => [toolInput(name, input), printed && !(status === "success" && lines) && output(printed)];
  const element = fold(summary, content, open ?? edited);
  element.classList.add("tool");
  return element;
}

/**
 * What a call is to do, in full.
 * @param {string} name
 * @param {Input} input
 * @returns {Child}
 */
export function toolInput(name, input) {
  const lines = changedLines(name, input);
  if (lines) {
    return [input.replace_all === true && h("p.aside", {}, "Wherever it occurs in the file:"), diff(lines)];
  }
  if (name === "apply_patch" && typeof input.patch === "string") {
    return patch(input.patch);
  }
  if (name === "bash" && typeof input.command === "string") {
    return [code(input.command), input.background === true && h("p.aside", {}, "Left running in the background.")];
  }
  return jsonCode(input);
}

/**
 * @param {string} name
 * @param {Input} input
 */
function changedLines(name, { old_string: before, new_string: after, content }) {
  if (name === "edit" && typeof before === "string" && typeof after === "string") {
    return replacement(before, after);
  }
  return name === "write" && typeof content === "string" ? replacement("", content) : null;
}
