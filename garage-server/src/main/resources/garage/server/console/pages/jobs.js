import { withAgents } from "../crew/members.js";
import { remarks } from "../crew/remarks.js";
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { attempt, button, iconButton, newButton } from "../ui/buttons.js";
import { jsonCode } from "../ui/code.js";
import { ask, confirm } from "../ui/dialog.js";
import { input, jsonField } from "../ui/form.js";
import { markdown } from "../ui/markdown.js";
import { callout, empty, facts, failure, fold, heading, page, section, status } from "../ui/parts.js";
import { listing, region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/** @param {Visit} visit */
export const jobs = ({ signal }) =>
  page(
    heading(
      "Jobs",
      "Decisions asked of agents, who work read-only and offline.",
      can("run") && newButton("New job", submit),
    ),
    listing(
      signal,
      async (/** @type {Api.Params} */ part) => ({
        items: (await api("GET /jobs", part)).jobs.map((each) => ({ ...each, id: each.job_id })),
      }),
      (found) =>
        found.length
          ? table(found, [
              [
                "Job",
                (each) => subject(each.goal, each.packet.error ?? each.packet.recommendation, href("jobs", each.id)),
                "main",
              ],
              ["Status", stateOf],
              ["Agents", (each) => each.seats.join(", "), "minor"],
            ])
          : empty(
              "flag",
              "No jobs yet",
              "A job file names a goal and the agents to weigh it. They come back with a recommendation.",
              can("run") && button("Submit a job file", submit),
            ),
      { live: true },
    ),
  );

/** @param {Api.Job} job */
const stateOf = ({ packet }) => status(packet.status === "awaiting-user" ? "needs_input" : packet.status);

/** @param {Visit} visit */
export async function job({ id, signal }) {
  const load = () => api("GET /jobs/{id}", { id });
  const remove = () =>
    confirm("Delete this job?", "Its task goes too, and its key can be used again.", "Delete", async () => {
      await api("DELETE /jobs/{id}", { id });
      go("jobs");
    });
  /** @param {Api.Job} current */
  function render(current) {
    const { packet, task_id: task, ...file } = current;
    const answers = packet.turns.filter((turn) => turn.kind === "agent");
    return [
      heading(
        id,
        [stateOf(current), h("span", {}, file.seats.join(", "))],
        h("a.button", { href: href("tasks", task) }, "Task"),
        can("run") && iconButton("trash", "Delete the job", remove),
      ),
      packet.error && failure(packet.error),
      packet.status === "awaiting-user" &&
        callout(
          "warning",
          h("p", {}, "An agent has a question. ", h("a", { href: href("tasks", task) }, "Answer it"), "."),
        ),
      facts({ Goal: file.goal, "Done when": file.done_when }),
      packet.recommendation && section("Recommendation", h("div.card", {}, markdown(packet.recommendation))),
      answers.length > 1 && section("How they got there", remarks(answers)),
      fold("The job file", () => jsonCode(file)),
    ];
  }
  return h("div.page.narrow", {}, region(signal, load, render, { live: (await load()).task_id }));
}

const submit = () =>
  withAgents((names) => {
    const key = `job-${Date.now().toString(36)}`;
    const starter = {
      schema_version: 1,
      job_id: key,
      idempotency_key: key,
      seats: Object.values(names).slice(0, 2),
      goal: "",
      done_when: "",
    };
    /** @param {HTMLInputElement} picker */
    async function read({ files, form }) {
      if (files?.length && form) {
        form.document.value = await files[0].text();
      }
    }
    const fields = [
      input(
        "file",
        "Job file",
        { type: "file", accept: ".json", onchange: (event) => attempt(() => read(event.target)) },
        "Choose one, or write it below.",
      ),
      jsonField("document", starter, "The same key and goal give the same job."),
    ];
    ask("New job", fields, "Submit", async (values) =>
      go("jobs", (await api("POST /jobs", {}, values.json("document"))).job_id),
    );
  });
