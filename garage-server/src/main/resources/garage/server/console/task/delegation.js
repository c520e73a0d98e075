import { api, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, duration, words } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { href } from "../lib/links.js";
import { button } from "../ui/buttons.js";
import { output } from "../ui/code.js";
import { confirm } from "../ui/dialog.js";
import { patch, plusMinus } from "../ui/diff.js";
import { save } from "../ui/files.js";
import { checkbox } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { badge, callout, empty, facts, failure, section, status, toneOf } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/**
 * A delegation's `result.data`, as far as it is shown.
 * @typedef {object} Delegation
 * @property {string} task_id
 * @property {string | null} verdict
 * @property {string | null} repo
 * @property {string} base_ref
 * @property {string} base_commit
 * @property {boolean} worktree_removed
 * @property {{ total_s: number | null }} timings
 * @property {{ state: string, owner: string, next_action: string, note?: string }} [handoff]
 * @property {string} [message]
 * @property {Evidence} [evidence]
 * @property {string} [evidence_summary]
 * @property {string[]} [omitted_files]
 * @property {string} [summary]
 * @property {string} [worker_model]
 * @property {string} [diffstat]
 * @property {string[]} [remaining_concerns]
 * @property {string[]} [errors]
 * @property {string[]} [changed_test_files]
 * @property {{ path: string, status: string, added: number, deleted: number }[]} [files_changed]
 * @property {Tests} [test_results]
 * @property {{ task_id: string, summary: string, concerns: string[] }} [review]
 * @property {{ task_id: string, profile: string | null, verdict: string, diff_bytes: number, chosen: boolean }[]} [attempts]
 */

/**
 * @typedef {object} Tests
 * @property {boolean} executed
 * @property {string} [reason]
 * @property {string} [command]
 * @property {number} [exit_code]
 * @property {number} [duration_s]
 * @property {Record<string, number>} [counts]
 * @property {string[]} [failing_tests]
 */

/** @typedef {Record<"fixed" | "broken" | "already_failing" | "removed" | "added", string[]>} Evidence */

/** @type {[Api.Details["kind"], string][]} */
const LOGS = [
  ["test_log", "With the patch"],
  ["original_test_log", "With the patch and the original tests"],
  ["baseline_log", "Baseline"],
  ["setup_log", "Set-up"],
];

const PAGE_BYTES = 65_536;
const MOST_SHOWN_BYTES = 2 << 20;

/** @type {Record<string, string>} */
const MEANINGS = {
  success: "Garage ran the tests on the patch, and they passed.",
  tests_modified: "The patch passes only with its changes to the tests.",
  environment_error: "The set-up or the test command does not work on the base commit.",
  success_untested: "There is a patch, but no tests ran.",
  tests_failed: "Garage ran the tests on the patch, and they failed.",
  no_changes: "The worker changed nothing.",
  blocked: "The worker could not go on by itself.",
  worker_error: "The worker's run failed.",
  timeout: "The worker or the tests ran out of time.",
  stalled: "The worker stopped making progress.",
  cancelled: "The task was cancelled.",
  integrity_violation: "The worker left its branch or broke a rule.",
};

/** @param {Api.Task} task */
export const delegationOf = (task) =>
  task.type === "delegate" ? /** @type {Delegation | undefined} */ (task.result.data) : undefined;

/** @param {Delegation} found */
export function verdict(found) {
  const { verdict: name, handoff, summary, review, attempts, files_changed: files = [] } = found;
  const tone = toneOf(name ?? "");
  return [
    h(
      "div.verdict",
      { "data-tone": tone },
      icon(tone === "good" ? "check" : "alert"),
      h("div.grow", {}, h("h2", {}, words(name ?? "")), h("p", {}, MEANINGS[name ?? ""])),
      handoff && name !== "cancelled" && h("div", {}, h("small", {}, "Next step"), h("p", {}, handoff.next_action)),
    ),
    found.errors?.map(failure),
    found.message && name !== "success" && !found.errors?.length && callout(tone, found.message),
    found.evidence && section("Evidence", h("div.card", {}, renderEvidence(found.evidence, found.evidence_summary))),
    found.remaining_concerns?.map((concern) => callout("warning", concern)),
    summary && section("The worker's summary", h("div.card", {}, markdown(summary))),
    review &&
      section(
        "Review",
        h("div.card", {}, markdown([review.summary, ...review.concerns.map((concern) => `- ${concern}`)].join("\n"))),
        h("a.more", { href: href("tasks", review.task_id) }, "Open"),
      ),
    files.length > 0 &&
      table(files, [
        ["File", ({ path }) => h("code.clip", {}, path), "main"],
        ["", ({ path }) => found.changed_test_files?.includes(path) && badge("Test file", "warning"), "minor"],
        ["Change", (file) => words(file.status)],
        ["Lines", (file) => plusMinus(file.added, file.deleted), "end"],
      ]),
    attempts &&
      table(attempts, [
        ["Attempt", (each) => subject(each.task_id, each.profile, href("tasks", each.task_id)), "main"],
        ["", (each) => each.chosen && badge("Chosen", "good")],
        ["Verdict", (each) => status(each.verdict)],
        ["Patch", (each) => bytes(each.diff_bytes), "end minor"],
      ]),
    section(
      "The run",
      h("div.card", {}, run(found)),
      can("run") && !found.worktree_removed && button("Remove workspace", () => cleanUp(found.task_id)),
    ),
  ];
}

/**
 * @param {Evidence} evidence
 * @param {string | undefined} summary
 */
function renderEvidence({ fixed, broken, already_failing, removed, added }, summary) {
  const listNames = (/** @type {string[]} */ names) => names.length > 0 && h("span.verbatim", {}, names.join("\n"));
  return facts({
    Tests: summary,
    Fixed: listNames(fixed),
    Broken: listNames(broken),
    "Already failing": listNames(already_failing),
    Removed: listNames(removed),
    Added: listNames(added),
  });
}

/** @param {Delegation} found */
function run(found) {
  const { repo, base_ref, base_commit, worker_model, timings, test_results: tests, handoff, worktree_removed } = found;
  const counts = Object.entries(tests?.counts ?? {}).map(([kind, number]) => `${number} ${kind}`);
  const ending = tests?.executed && [
    ...counts,
    `exit code ${tests.exit_code}`,
    duration(1000 * (tests.duration_s ?? 0)),
  ];
  return facts({
    Repository: repo ?? "An uploaded bundle",
    Base: [base_ref, " at ", h("code", {}, base_commit.slice(0, 12))],
    "Test command": tests?.command && h("code", {}, tests.command),
    Tests: [...(ending || []), tests?.reason].filter(Boolean).join(", "),
    Failing: tests?.failing_tests?.join("\n"),
    "Not in the patch": found.omitted_files?.join(", "),
    Model: worker_model,
    Took: timings.total_s !== null && duration(1000 * timings.total_s),
    "Next step for": handoff?.owner,
    Note: handoff?.note,
    Workspace: worktree_removed && "Removed; the patch is kept",
  });
}

/** @param {string} id */
function cleanUp(id) {
  const consequence = [
    "The patch is kept, but the task can no longer be followed up.",
    checkbox("discard", "Even if the patch has not been merged"),
  ];
  confirm("Remove the workspace?", consequence, "Remove", (values) =>
    api("POST /tasks/{id}/cleanup", { id }, { discard_unmerged_changes: values.flag("discard") }),
  );
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function patchTab(id, signal) {
  const download = async () => save(await request("GET /tasks/{id}/patch", { id }), `${id}.patch`);
  const how = h("p.grow.muted", {}, "Apply it with ", h("code", {}, `git apply ${id}.patch`));
  return detail(id, "diff", signal, (text) =>
    text
      ? [h("div.row", {}, how, button([icon("download"), "Download"], download)), patch(text)]
      : empty("branch", "There is no patch", "The worker changed no file."),
  );
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export const testLogTab = (id, signal) =>
  LOGS.map(([kind, title]) =>
    detail(id, kind, signal, (text) =>
      text
        ? section(title, output(text))
        : kind === "test_log" && empty("terminal", "There is no test log", "No tests ran, or they printed nothing."),
    ),
  );

/**
 * @param {string} id
 * @param {Api.Details["kind"]} kind
 * @param {AbortSignal} signal
 * @param {(text: string) => Child} render
 */
function detail(id, kind, signal, render) {
  async function load() {
    let [text, offset, whole] = ["", 0, false];
    while (!whole && offset < MOST_SHOWN_BYTES) {
      const page = await api("GET /tasks/{id}/details", { id, kind, offset, max_bytes: PAGE_BYTES });
      [text, offset, whole] = [text + page.content, page.next_offset, page.eof];
    }
    return { text, whole };
  }
  return region(signal, load, ({ text, whole }) => [
    !whole && callout("warning", `Only the first ${bytes(MOST_SHOWN_BYTES)} are shown.`),
    render(text),
  ]);
}
