import { api } from "../lib/api.js";
import { h, keyed, outlet } from "../lib/dom.js";
import { cost, tokens } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { conversation } from "../session/conversation.js";
import { profileOptions } from "../session/details.js";
import { LiveSession } from "../session/live.js";
import { handoffCard, slotCard } from "../session/question.js";
import { delegationOf, patchTab, testLogTab, verdict } from "../task/delegation.js";
import { result, webhooks } from "../task/result.js";
import { button, iconButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { fileManager } from "../ui/files.js";
import { checkbox, select, textarea } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { failure, heading, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { tabs } from "../ui/tabs.js";
import { taskStatus } from "./tasks.js";

/**
 * @typedef {{ task: Api.Task, slots: Api.Slot[], hasWorker: boolean }} Standing
 * @typedef {"unready" | "staged" | "working" | "ended"} Phase
 */

/** @param {Visit} visit */
export function task({ id, signal }) {
  /** @type {Standing | undefined} */
  let now;

  /** @returns {Promise<Standing>} */
  async function load() {
    const current = await api("GET /tasks/{id}", { id });
    // It has no session while it is being set up, nor if that has failed.
    const hasWorker =
      now?.hasWorker || (await api("GET /sessions", { q: id })).sessions.some((session) => session.id === id);
    const { slots } =
      hasWorker && current.questions.length ? await api("GET /sessions/{id}/slots", { id }) : { slots: [] };
    return (now = { task: current, slots, hasWorker });
  }

  const slotCards = keyed(
    (/** @type {Api.Slot} */ slot) => slot.slotId,
    (slot) => slotCard(id, slot),
  );
  const handoffCards = keyed(
    (/** @type {Api.Question} */ question) => question.prompt,
    (question) => handoffCard(id, question),
  );
  const outcome = outlet((/** @type {Api.Task} */ current) => {
    const delegation = delegationOf(current);
    return delegation ? verdict(delegation) : result(current, signal);
  });

  // The tabs are made afresh only when the phase changes, so the chosen one stays as the task goes on.
  let leaving = new AbortController();
  const body = outlet((/** @type {{ phase: Phase, delegated: boolean }} */ { phase, delegated }) => {
    leaving.abort();
    leaving = new AbortController();
    return tabs(AbortSignal.any([signal, leaving.signal]), tabsOf(id, phase, delegated, outcome.node));
  });

  /** @param {Standing} standing */
  function render({ task: current, slots, hasWorker }) {
    const phase = phaseOf(current, hasWorker);
    document.title = `${current.title ?? id} · Garage`;
    if (phase === "ended") {
      outcome.show(current);
    }
    body.show({ phase, delegated: current.type === "delegate" });
    return [
      header(current, hasWorker),
      current.error && failure(current.error),
      isRunning(current) && h("p.activity.card", { role: "status" }, h("span.spinner", {}), progressOf(current)),
      slotCards(slots),
      handoffCards(current.questions.filter((question) => question.id === "handoff")),
      (hasWorker || !isRunning(current)) && body.node,
    ];
  }

  return h("div.page", {}, region(signal, load, render, { live: id, polling: () => !!now && isRunning(now.task) }));
}

/** @param {Api.Task} current */
const isRunning = ({ status }) => status === "queued" || status === "working";

/** @param {Api.Task} current */
const progressOf = ({ status, progress }) =>
  progress ?? (status === "queued" ? "Setting up its workspace…" : "Working…");

/**
 * @param {Api.Task} current
 * @param {boolean} hasWorker
 * @returns {Phase}
 */
function phaseOf(current, hasWorker) {
  if (!hasWorker || current.status === "queued") {
    return "unready";
  }
  const ended = current.status === "completed" || current.status === "failed" || delegationOf(current)?.verdict;
  return current.status === "staged" ? "staged" : ended ? "ended" : "working";
}

/**
 * @param {string} id
 * @param {Phase} phase
 * @param {boolean} delegated
 * @param {Node} outcome
 * @returns {import("../ui/tabs.js").Tab[]}
 */
function tabsOf(id, phase, delegated, outcome) {
  const ready = phase !== "unready";
  /** @type {[string, boolean, (signal: AbortSignal) => Child][]} */
  const all = [
    [delegated ? "Verdict" : "Result", phase === "ended", () => outcome],
    ["Patch", delegated && phase === "ended", (signal) => patchTab(id, signal)],
    ["Test log", delegated && phase === "ended", (signal) => testLogTab(id, signal)],
    [
      "Activity",
      ready && phase !== "staged",
      (signal) => conversation(new LiveSession(id, signal), signal, { questions: false }),
    ],
    [
      "Inputs",
      ready && !delegated,
      (signal) => fileManager(signal, { route: "/tasks/{id}/inputs", id }, "What the worker is given to read."),
    ],
    [
      "Files",
      ready && !delegated,
      (signal) => fileManager(signal, { route: "/tasks/{id}/files", id }, "All that the worker has handed in."),
    ],
    ["Webhooks", true, (signal) => webhooks(id, signal)],
  ];
  return all.filter(([, offered]) => offered).map(([label, , render]) => ({ label, render }));
}

/**
 * @param {Api.Task} current
 * @param {boolean} hasWorker
 */
function header(current, hasWorker) {
  const { id, type, title, status, usage, created_at } = current;
  const ended = status === "completed" || status === "failed";
  const cancel = () =>
    confirm("Cancel this task?", "Its worker is stopped, and its workspace stays.", "Cancel the task", () =>
      api("POST /tasks/{id}/cancel", { id }),
    );
  const consequence = () => [
    "Its conversation, workspace and files go for good.",
    type === "delegate" && checkbox("discard", "Even if the patch has not been merged"),
  ];
  const remove = () =>
    confirm("Delete this task?", consequence(), "Delete", async (values) => {
      await api("DELETE /tasks/{id}", { id, discard_unmerged_changes: values.flag("discard") });
      go("tasks");
    });
  return heading(
    title ?? id,
    [
      taskStatus(current),
      [type, `${tokens(usage)} tokens`, cost(usage), time(created_at)].map((fact) => h("span", {}, fact)),
    ],
    hasWorker && h("a.button", { href: href("sessions", id) }, icon("chat"), "Session"),
    can("run") && [
      status === "staged" && button("Start", () => api("POST /tasks/{id}/start", { id }), "primary"),
      ended && hasWorker && button("Follow up", () => followUp(id)),
      !ended && button([icon("stop"), "Cancel"], cancel),
      iconButton("trash", "Delete the task", remove),
    ],
  );
}

/** @param {string} id */
async function followUp(id) {
  const fields = [
    textarea(
      "text",
      "Message",
      { rows: 5, required: true },
      "The worker goes on in the same workspace and conversation.",
    ),
    select("profile", "Model", [["", "The same"], ...(await profileOptions())]),
  ];
  ask("Follow up", fields, "Send", (values) =>
    api("POST /tasks/{id}/messages", { id }, { text: values.text("text"), profile: values.text("profile") }),
  );
}
