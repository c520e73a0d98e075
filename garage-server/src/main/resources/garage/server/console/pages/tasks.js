import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cost } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href, remember } from "../lib/links.js";
import { delegationOf } from "../task/delegation.js";
import { newButton } from "../ui/buttons.js";
import { empty, heading, status, time } from "../ui/parts.js";
import { listing } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { segments } from "../ui/tabs.js";

/** @type {[string, string][]} */
const FILTERS = [
  ["", "All"],
  ["needs_input", "Needs input"],
  ["working", "Working"],
  ["staged", "Staged"],
  ["completed", "Completed"],
  ["failed", "Failed"],
];

/** @param {Visit} visit */
export function tasks({ query, signal }) {
  const nothing = () =>
    empty(
      "task",
      query.size ? "No task matches" : "No tasks yet",
      "A task is a job to submit and leave. Garage checks its result before it counts as completed.",
      can("run") && h("a.button", { href: "#/tasks/new" }, "Submit a task"),
    );
  const list = listing(
    signal,
    async (/** @type {Api.Params} */ page) => {
      const found = await api("GET /tasks", { ...page, status: query.get("status") ?? "" });
      return { items: found.tasks, total: found.total };
    },
    (found) => (found.length ? taskTable(found) : nothing()),
    { live: true },
  );
  return h(
    "div.page",
    {},
    heading("Tasks", "Newest first.", can("run") && newButton("New task", () => go("tasks", "new"))),
    segments("Status", FILTERS, query.get("status") ?? "", (value) => {
      remember(query, "status", value);
      list.restart();
    }),
    list,
  );
}

/**
 * A delegation whose tests have failed is completed all the same, so it goes by its verdict.
 * @param {Api.Task} task
 */
export const taskStatus = (task) =>
  status(task.status === "needs_input" ? task.status : (delegationOf(task)?.verdict ?? task.status));

/** @param {Api.Task[]} all */
export function taskTable(all) {
  const note = (/** @type {Api.Task} */ task) =>
    task.error ?? (task.status === "working" ? task.progress : task.result.summary);
  return table(all, [
    ["Task", (task) => subject(task.title ?? task.id, note(task), href("tasks", task.id)), "main"],
    ["Status", taskStatus],
    ["Type", (task) => task.type, "minor"],
    ["Cost", (task) => cost(task.usage), "end minor"],
    ["Submitted", (task) => time(task.created_at), "end minor"],
  ]);
}
